//! The designs that the build script compiled.
//!
//! Each has the ports of the emitter that its description yields. On a bare emitter the sources'
//! ports are inputs, which the bench drives; on a whole design they are outputs.

use crate::AtReset;

mod compiled {
    verilator_sys::include_designs!();
}

/// A compiled model, and what a bench needs to know of it.
pub struct Design {
    /// The model.
    pub compiled: &'static verilator_sys::Design,
    /// The text of its emitter's description.
    pub description: &'static str,
    /// Where its emitter's counts start.
    pub at_reset: AtReset,
}

/// The DMA system of `hdl/examples/dma`, on a UART.
pub static REFERENCE: Design = Design {
    compiled: &compiled::REFERENCE,
    description: include_str!("../../../hdl/examples/dma/dma_trace.toml"),
    at_reset: AtReset::ZERO,
};

/// A bare emitter with many sources, awkward field widths and small buffers, on 8-bit AXI-Stream.
pub static CROWDED: Design = Design {
    compiled: &compiled::CROWDED,
    description: include_str!("../designs/crowded.toml"),
    at_reset: AtReset::ZERO,
};

/// A bare emitter on 64-bit AXI-Stream.
pub static WIDE: Design = Design {
    compiled: &compiled::WIDE,
    description: include_str!("../designs/wide.toml"),
    at_reset: AtReset::ZERO,
};

/// A bare emitter whose counts are all about to pass 2^32, on a UART.
pub static WRAPPING: Design = Design {
    compiled: &compiled::WRAPPING,
    description: include_str!("../designs/wrapping.toml"),
    at_reset: AtReset::NEAR_WRAP,
};

/// The smallest bare emitter, and so the fastest to simulate, on a UART.
pub static SPARSE: Design = Design {
    compiled: &compiled::SPARSE,
    description: include_str!("../designs/sparse.toml"),
    at_reset: AtReset::ZERO,
};

/// A bare emitter with every shape of span, a trigger and a control channel, on AXI-Stream. A bench
/// records only its plain events and counters, so a test drives and records the rest itself.
pub static SPANS: Design = Design {
    compiled: &compiled::SPANS,
    description: include_str!("../designs/spans.toml"),
    at_reset: AtReset::ZERO,
};

/// A bare emitter on a synchronous FT245 link.
pub static FIFO_SYNC: Design = Design {
    compiled: &compiled::FIFO_SYNC,
    description: include_str!("../designs/fifo_sync.toml"),
    at_reset: AtReset::ZERO,
};

/// The same on an asynchronous one.
pub static FIFO_ASYNC: Design = Design {
    compiled: &compiled::FIFO_ASYNC,
    description: include_str!("../designs/fifo_async.toml"),
    at_reset: AtReset::ZERO,
};
