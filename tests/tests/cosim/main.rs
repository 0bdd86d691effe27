//! Co-simulation: Verilog, a link decoded at its pins, the `hwtrace` program, and both Babeltraces,
//! held against the simulator's own record of what the design did.
//!
//! | Module | Its job |
//! |---|---|
//! | `session` | carrying a simulation's bytes through `hwtrace capture` |
//! | `ledger` | matching each recorded event to a stored event or a reported gap |
//! | `reference` | the DMA example, through the `hwtrace-sim` program and a pseudo-terminal |
//! | `limits` | long silences and wrapping counts, through a pseudo-terminal |
//! | `pressure` | overload and back-pressure on AXI-Stream, through a file |

mod ledger;
mod limits;
mod pressure;
mod reference;
mod session;
