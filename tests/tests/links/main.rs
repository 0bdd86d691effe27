//! Links that break, come back and reorder, with the real program, judged by Babeltrace.
//!
//! | Module | Its job |
//! |---|---|
//! | `running` | a capture under way |
//! | `uart` | pseudo-terminals behind a symbolic link |
//! | `tcp` | servers on the loopback interface |
//! | `udp` | datagrams on the loopback interface |
//! | `flags` | flags that do not fit, and `hwtrace devices` without any |

mod flags;
mod running;
mod tcp;
mod uart;
mod udp;
