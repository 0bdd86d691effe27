//! The XDC and SDC files, as OpenSTA reads them.

use std::fs;
use std::process::Command;

use super::{with_everything, written, yosys};
use crate::AXIS_8;
use crate::bench::run;
use crate::design::Design;

/// Gates and registers that keep their names and their places in the hierarchy. The largest modules
/// that have only `clk` are left out, for speed.
const TO_GATES: &str = "
    hierarchy -top emitter
    blackbox *_stream *_crc* *_arbiter *_narrow *_unframer*; hierarchy -top emitter
    proc -norom; opt_clean; memory_collect; memory_map; wreduce; techmap; opt_expr; opt_clean
    aigmap; splitnets; rename -wire t:$_DFF_P_
    chtype -map $_NOT_ NOT; chtype -map $_AND_ AND; chtype -map $_DFF_P_ DFF
    setundef -zero; splitnets -ports; opt_clean -purge; insbuf -buf NOT A Y
    delete =A:blackbox %C
    write_verilog -noattr -noexpr gates.v";

const USER: &str = "module user(clk, ft_clk, s0_clk, s1_clk);
    input clk, ft_clk, s0_clk, s1_clk;
    emitter u_emitter (.clk(clk), .ft_clk(ft_clk), .s0_clk(s0_clk), .s1_clk(s1_clk));
endmodule";

#[test]
fn every_path_between_clocks_has_the_shorter_period_and_no_other_has_a_limit() {
    let design = Design {
        announce: None,
        ..with_everything()
    };
    let dir = written(&design.generate());
    let dir = dir.path();
    yosys(TO_GATES, dir);
    let gates = fs::read_to_string(dir.join("gates.v")).unwrap();
    fs::write(dir.join("gates.v"), gates + USER).unwrap();
    fs::write(dir.join("cells.lib"), include_str!("cells.lib")).unwrap();
    fs::write(dir.join("paths.tcl"), include_str!("paths.tcl")).unwrap();
    let limits = "clk clk 100.000\nclk ft_clk 16.666\nclk s0_clk 8.000\nclk s1_clk 20.000\n\
                  ft_clk clk 16.666\nft_clk ft_clk 100.000\n\
                  s0_clk clk 8.000\ns0_clk s0_clk 100.000\n\
                  s1_clk clk 20.000\ns1_clk s1_clk 100.000\n";
    for file in ["emitter.sdc", "emitter.xdc"] {
        let mut sta = Command::new("sta");
        let sta = sta.args(["-no_splash", "-no_init", "-exit", "paths.tcl"]);
        assert_eq!(run(sta.env("CONSTRAINTS", file), dir), limits, "{file}");
    }
}

#[test]
fn an_emitter_with_one_clock_has_none() {
    let design = Design {
        clocks: [].into(),
        link: AXIS_8,
        ..with_everything()
    };
    let files = design.generate().files;
    assert!(files.iter().all(|file| !file.name.ends_with("dc")));
}

#[test]
fn they_are_replaced_when_a_clock_changes() {
    let mut design = with_everything();
    let dir = written(&design.generate());
    design.clocks.insert(0, 100_000_000);
    design.generate().write_to(dir.path()).unwrap();
    let xdc = fs::read_to_string(dir.path().join("emitter.xdc")).unwrap();
    assert!(xdc.contains(" 10.000 ") && !xdc.contains(" 8.000 "));
}
