//! Co-simulation: Verilog, a link decoded at its pins, the `hwtrace` program, and both Babeltraces,
//! held against the simulator's own record of what the design did by a
//! [`hwtrace_tests::session::Session`].
//!
//! | Module | Its job |
//! |---|---|
//! | `reference` | the DMA example, through the `hwtrace-sim` program and a pseudo-terminal |
//! | `limits` | long silences and wrapping counts, through a pseudo-terminal |
//! | `pressure` | overload and back-pressure on AXI-Stream, through a file |
//! | `ft245` | both FT245 links against the chip's pins, through a file |
//! | `boards` | two boards with a shared pulse, captured together |
//! | `answers` | latencies, shares, rates and verdicts, under every kind of loss |
//! | `tutorial` | the manual's tutorial, in Icarus, through the file link |

mod answers;
mod boards;
mod ft245;
mod limits;
mod pressure;
mod reference;
mod tutorial;
