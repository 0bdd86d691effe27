//! The expressions and patterns that name a design's signals.

use std::sync::{Arc, LazyLock};

use hwtrace_hdl::{Description, Design};
use serde_json::json;

const HEAD: &str = "name = 'probes'
clock = '48MHz'
design = { top = 'soc', files = 'soc.v', clock = 'clk' }
link = { type = 'uart', baud = 3000000 }
[[stream]]
name = 'main'
";

/// A top with a few signals, as the front end would describe it.
static DESIGN: LazyLock<Arc<Design>> = LazyLock::new(|| {
    let paths = [
        "clk",
        "valid",
        "cpu.state",
        "cpu.pc",
        "lane[0].head.tag",
        "lane[-1].busy",
    ];
    let signal = |(whole, (path, bits)): (usize, (&str, u32))| {
        json!({
            "path": path, "bits": bits, "range": [bits - 1, 0], "whole": whole, "is_driven": true,
            "local": path, "net": path, "origin": path, "root_clock": path,
            "labels": if bits == 2 { json!([[0, "IDLE"], [2, "HALT"]]) } else { json!([]) },
        })
    };
    let signals = paths.into_iter().zip([1, 1, 2, 32, 4, 1]).enumerate();
    let design = json!({
        "files": [], "units": [], "data_files": [], "includes": [], "defines": [], "sites": [],
        "modules": [{ "name": "soc", "place": "", "is_ansi": true, "ports_end": [0, 0], "body_start": [0, 0] }],
        "scopes": [{ "module": "soc", "end": [0, 0] }],
        "parameters": [], "top_names": [], "signals": Vec::from_iter(signals.map(signal)),
    });
    Arc::new(serde_json::from_value(design).unwrap())
});

/// Each line is taken or refused, and none that is taken could be more than an expression in the copy.
pub fn probes(input: &[u8]) {
    let parse = |source: String| {
        let parsed = Description::parse_with(&format!("{HEAD}{source}"), &|_| Ok(DESIGN.clone()));
        parsed.map_err(|error| error.to_string())
    };
    parse("event = { name = 'e', connect = 'valid && cpu.state != HALT' }".into()).unwrap();
    for line in String::from_utf8_lossy(input).lines() {
        let quoted = json!(line);
        let _ = parse(format!("wave = {{ name = 'w', signals = {quoted} }}"));
        if parse(format!(
            "gauge = {{ name = 'g', type = 'u32', period = '1ms', connect = {quoted} }}"
        ))
        .is_ok()
        {
            let marks = [";", "`", "\"", "\\", "#", "@", "//", "/*"];
            assert!(!marks.iter().any(|it| line.contains(it)), "{line}");
        }
    }
}
