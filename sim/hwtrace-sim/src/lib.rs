//! Internal to hwtrace: the reference design in Verilator.
