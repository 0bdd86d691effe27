//! The smallest user of `verilator-sys`, and the design that its tests run.
//!
//! ```
//! let model = verilator_sys::Model::new(&verilator_sys_example::NARROW, 1);
//! model.pin("rst").set(true);
//! model.pin("clk").set(true);
//! model.eval();
//! assert_eq!(model.pin("sum").get(), 0);
//! ```

verilator_sys::include_designs!();
