//! Internal to hwtrace: links, framer, ledger and store.
