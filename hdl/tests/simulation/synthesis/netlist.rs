//! Netlists for the iCE40, in the bench and under the judge of the Verilog that they came from.

use std::fs;
use std::path::Path;

use super::yosys;
use crate::bench::Phase::{self, Run, TriggerIn};
use crate::design::{Design, Link, Source, Trigger};
use crate::judge::Outcome;
use crate::{ALWAYS, AXIS_32, bench, judge};

/// Replaces the emitter in `dir` by its netlist, and Yosys's models of the cells in that.
fn synthesize(dir: &Path) {
    let script =
        "synth_ice40 -top emitter; splitnets; opt_clean -purge; write_verilog -noattr emitter.v
                  write_file cells.v +/ice40/cells_sim.v";
    yosys(script, dir);
    let [netlist, cells] = ["emitter.v", "cells.v"].map(|f| fs::read_to_string(dir.join(f)));
    // The bench sets the parameters, and `skip` names two registers. Synthesis leaves neither.
    let stubs = "parameter CYCLE_AT_RESET = 0, SEQUENCE_AT_RESET = 0;
                 parameter DISCARDED_AT_RESET = 0, TOTAL_AT_RESET = 0;
                 if (1) begin : timebase
                     localparam ID_BITS = 4; reg count; if (1) begin : windows reg ring; end end
                 endmodule";
    let netlist = netlist.unwrap().replace("endmodule", stubs);
    let cells = cells.unwrap().replace("`timescale", "//");
    let text = format!("`define NO_ICE40_DEFAULT_ASSIGNMENTS\n{netlist}{cells}");
    fs::write(dir.join("emitter.v"), text).unwrap();
}

fn outcomes(design: &Design, phases: &[Phase]) -> Vec<Outcome> {
    let record = bench::record(bench::compile_after(synthesize, design, &[], phases));
    judge::judge(design, &record).streams
}

#[test]
fn the_netlist_of_a_uart_emitter_sends_what_it_is_offered() {
    let design = Design {
        flush: 200,
        ..Design::basic(Link::Uart { bit_cycles: 1 })
    };
    let outcome = outcomes(&design, &[Run(100, 100, 0), Run(2200, 0, 0)]).remove(0);
    assert!(outcome.kept.len() > 5 && outcome.unsent.is_empty());
}

#[test]
fn the_netlist_of_every_source_and_a_trigger_sends_or_counts_every_event() {
    let (width, period) = (-5, 150);
    let events = vec![
        Source::Event(vec![7, -9]),
        Source::Span {
            tag: Some(3),
            full: false,
        },
        Source::State { width, period },
    ];
    let samples = vec![
        Source::Counter { step: 4, period },
        Source::Gauge { width, period },
        Source::Handshake { period, timeout: 5 },
    ];
    let design = Design {
        flush: 200,
        announce: Some(100_000),
        buffer: 256,
        streams: vec![events, samples],
        trigger: Some(Trigger {
            live: vec![0],
            ..Trigger::default()
        }),
        ..Design::basic(AXIS_32)
    };
    let phases = [
        Run(300, 20, ALWAYS),
        Run(150, 400, 300),
        TriggerIn(true),
        Run(1000, 0, 900),
    ];
    let outcomes = outcomes(&design, &phases);
    assert!(outcomes[0].kept.len() > 64 && !outcomes[0].dropped.is_empty());
    assert!(outcomes[1].kept.len() > 12);
}
