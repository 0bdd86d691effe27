//! Completions, tried in Bash, and manual pages, read by groff.

use std::process::Command;

use crate::scratch::{Scratch, assert_ends};

#[test]
fn bash_completes_a_flag() {
    let scratch = Scratch::new();
    let script = String::from_utf8(scratch.run("completions bash").stdout).unwrap();
    let typing = "COMP_WORDS=(hwtrace capture --stop); COMP_CWORD=2; \
                  _hwtrace hwtrace --stop capture; echo \"${COMPREPLY[@]}\"";
    let scratch = scratch.with("try", script + typing);
    let output = Command::new("bash")
        .arg(scratch.path("try"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--stop-on\n");
}

#[test]
fn each_command_has_a_page() {
    let scratch = Scratch::new();
    assert_ends(&scratch.run("man -o man1"), 0, &[]);
    for (page, phrase) in [
        ("hwtrace.1", "hwtrace-gen(1)"),
        ("hwtrace-capture.1", "--rotate"),
    ] {
        let output = Command::new("groff")
            .args(["-man", "-Tascii", "-P-cbu", "-ww"])
            .arg(scratch.path("man1").join(page))
            .output()
            .expect("groff is installed");
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(phrase),
            "{page}"
        );
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    }
}
