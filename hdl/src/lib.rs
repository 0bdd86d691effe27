//! Internal to hwtrace: the Verilog emitter and its generator.
