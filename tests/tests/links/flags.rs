//! Flags that do not fit, and `hwtrace devices` without any.

use hwtrace_tests::program;

fn printed(words: &str) -> String {
    let output = program::hwtrace().args(words.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_flag_of_another_link_is_wrong_usage() {
    for flags in [
        "--uart missing --serial 1",
        "--uart missing --usb-mode fifo",
        "--file missing --endpoint 1",
        "--tcp portless --baud 9600",
        "--udp portless --send go",
        "--usb 0:0 --dtr on",
        "--usb 0:0 --usb-mode fifo --baud 9600",
        "--usb 0:0 --usb-transfers 0",
        "--usb 6014",
        "--file missing --disable a",
        "--uart missing --period a",
        "--uart missing --period a=5",
        "--uart missing --arm --fire",
    ] {
        let output = program::hwtrace()
            .arg("capture")
            .args(flags.split(' '))
            .output();
        assert_eq!(output.unwrap().status.code(), Some(2), "{flags}");
    }
}

#[test]
fn the_packaged_udev_rule_is_the_one_that_the_program_prints() {
    let packaged = include_str!("../../../packaging/70-hwtrace.rules");
    assert_eq!(printed("devices --udev-rule"), packaged);
    let longer = printed("devices --udev-rule 4B4:F1");
    let added = longer.strip_prefix(packaged).unwrap();
    assert!(added.contains(r#"ATTRS{idVendor}=="04b4", ATTRS{idProduct}=="00f1", TAG+="uaccess""#));
}
