//! The XDC and SDC files, as OpenSTA reads them.

use std::fs;
use std::path::Path;
use std::process::Command;

use hwtrace_hdl::{Description, Generated, generate};
use tempfile::TempDir;

use super::{with_everything, written, yosys};
use crate::AXIS_8;
use crate::bench::run;
use crate::design::Design;

/// Gates and registers that keep their names and their places in the hierarchy. The largest modules
/// that have only `clk` are left out, for speed.
const TO_GATES: &str = "
    hierarchy -top emitter
    blackbox *_stream *_crc* *_arbiter *_narrow *_unframer* *_eth_packets*; hierarchy -top emitter
    proc -norom; opt_clean; memory_collect; memory_map; wreduce; techmap; opt_expr; opt_clean
    aigmap; splitnets; rename -wire t:$_DFF_?_
    chtype -map $_NOT_ NOT; chtype -map $_AND_ AND; chtype -set DFF t:$_DFF_?_
    setundef -zero; splitnets -ports; opt_clean -purge; insbuf -buf NOT A Y
    delete =A:blackbox %C
    write_verilog -noattr -noexpr gates.v";

/// Writes the gates of an emitter, in a module `user` that has these of its ports.
fn as_gates(generated: &Generated, inputs: &str, outputs: &str) -> TempDir {
    let dir = written(generated);
    yosys(TO_GATES, dir.path());
    let ports = Vec::from_iter(inputs.split(' ').chain(outputs.split_terminator(' ')));
    let wires = |direction, names: &str| {
        String::from_iter(
            names
                .split_terminator(' ')
                .map(|it| format!("{direction} {it};")),
        )
    };
    let user = format!(
        "module user({}); {}{} emitter u_emitter ({}); endmodule",
        ports.join(", "),
        wires("input", inputs),
        wires("inout", outputs),
        Vec::from_iter(
            ports
                .iter()
                .map(|it| format!(".\\{} ({it})", it.replace("data0", "data[0]")))
        )
        .join(", "),
    );
    let gates = fs::read_to_string(dir.path().join("gates.v")).unwrap();
    fs::write(dir.path().join("gates.v"), gates + &user).unwrap();
    fs::write(dir.path().join("cells.lib"), include_str!("cells.lib")).unwrap();
    dir
}

fn sta(dir: &Path, script: &str, variables: [(&str, &str); 2]) -> String {
    fs::write(dir.join("script.tcl"), script).unwrap();
    let mut sta = Command::new("sta");
    run(
        sta.args(["-no_splash", "-no_init", "-exit", "script.tcl"])
            .envs(variables),
        dir,
    )
}

#[track_caller]
fn assert_limits(generated: &Generated, clocks: &str, limits: &str) {
    let dir = as_gates(generated, clocks, "");
    for file in ["emitter.sdc", "emitter.xdc"] {
        let variables = [("CONSTRAINTS", file), ("CLOCKS", clocks)];
        assert_eq!(
            sta(dir.path(), include_str!("paths.tcl"), variables),
            limits,
            "{file}"
        );
    }
}

/// An emitter of one event, at 50 MHz and with commands.
fn over(link: &str) -> Generated {
    let text = format!(
        "name = 'emitter'\nclock = '50MHz'\nannounce = false\ncontrol = true\nlink = {{ {link} }}
        [[stream]]\nname = 's'\nevent = [{{ name = 'e' }}]"
    );
    generate(&Description::parse(&text).unwrap())
}

#[test]
fn every_path_between_clocks_has_the_shorter_period_and_no_other_has_a_limit() {
    let design = Design {
        announce: None,
        ..with_everything()
    };
    let limits = "clk clk 100.000\nclk ft_clk 16.666\nclk s0_clk 8.000\nclk s1_clk 20.000\n\
                  ft_clk clk 16.666\nft_clk ft_clk 100.000\n\
                  s0_clk clk 8.000\ns0_clk s0_clk 100.000\n\
                  s1_clk clk 20.000\ns1_clk s1_clk 100.000\n";
    assert_limits(&design.generate(), "clk ft_clk s0_clk s1_clk", limits);
}

#[test]
fn so_have_those_of_jtag() {
    let limits = "clk clk 100.000\nclk tck 20.000\ntck clk 20.000\ntck tck 100.000\n";
    assert_limits(&over("type = 'jtag', port = 'pins'"), "clk tck", limits);
}

#[test]
fn so_have_those_of_ethernet() {
    let limits = "clk clk 100.000\nclk eth_tx_clk 8.000\n\
                  eth_rx_clk eth_rx_clk 100.000\neth_rx_clk eth_tx_clk 8.000\n\
                  eth_tx_clk clk 8.000\neth_tx_clk eth_rx_clk 8.000\neth_tx_clk eth_tx_clk 100.000\n";
    let link = "type = 'ethernet', phy = 'gmii', address = '10.0.0.2'";
    assert_limits(&over(link), "clk eth_rx_clk eth_tx_clk", limits);
}

#[test]
fn the_ft245s_pins_are_left_the_times_of_its_data_sheet() {
    let outputs = "ft_data0 ft_oe_n ft_rd_n ft_siwu_n ft_wr_n";
    let dir = as_gates(
        &over("type = 'ft245-sync'"),
        "ft_clk ft_rxf_n ft_txe_n",
        outputs,
    );
    let variables = [("INPUTS", "ft_rxf_n ft_txe_n"), ("OUTPUTS", outputs)];
    assert_eq!(
        sta(dir.path(), include_str!("pins.tcl"), variables),
        "ft_rxf_n 7.67\nft_txe_n 7.67\nft_data0 9.17\nft_oe_n 9.17\nft_rd_n 9.17\nft_siwu_n 9.17\nft_wr_n 9.17\n"
    );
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
