//! Which descriptions of buses, mailboxes and measured spans are refused, and with what words.

use hwtrace_hdl::{Description, generate};

fn parse(table: &str, keys: &str) -> Result<Description, String> {
    let text = format!(
        "name = 't'\nclock = '100MHz'\nlink = {{ type = 'axis' }}
         [[stream]]\nname = 'far'\nclock = '25MHz'\nevent = {{ name = 'tock' }}
         [[stream]]\nname = 'main'
         [[stream.{table}]]\nname = 'it'\n{keys}"
    );
    Description::parse(&text).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_refused(table: &str, keys: &str, cause: &str) {
    let message = parse(table, keys).expect_err(keys);
    assert!(message.contains(cause), "{message}");
}

fn regions(ranges: &str) -> String {
    format!("protocol = 'apb'\naddress = 16\nregions = {{ {ranges} }}")
}

#[test]
fn regions_that_overlap_or_make_no_sense_are_refused() {
    for (ranges, cause) in [
        (
            "a = '0..=0x100', b = '0x100..0x200'",
            "`b` overlaps `a`, from 0x100 to 0x100",
        ),
        (
            "b = '8..16', a = '0..0x100'",
            "`b` overlaps `a`, from 0x8 to 0xf",
        ),
        ("a = '0x100..0x100'", "empty"),
        ("a = '0..0x10001'", "does not fit an address of 16 bits"),
        ("a = '0x100-0x200'", "not a range"),
        ("a = '-1..4'", "not a range"),
        ("other = '0..4'", "`other` is for the addresses"),
    ] {
        assert_refused("bus", &regions(ranges), cause);
    }
}

#[test]
fn every_spelling_and_order_of_regions_gives_the_same_files() {
    let files = |ranges| {
        let files = generate(&parse("bus", &regions(ranges)).unwrap()).files;
        Vec::from_iter(files.into_iter().map(|file| file.text))
    };
    assert_eq!(
        files("a = '0x0..0x100', b = '0x100..0x10000'"),
        files("b = ' 0X1_00 ..= 0xFFFF', a = '0 .. 256'")
    );
}

#[test]
fn keys_that_do_not_fit_are_refused() {
    let wide =
        "protocol = 'native'\nevents = { name = 'e', fields = [{ name = 'x', type = 'u65' }] }";
    let own = "protocol = 'apb'\nbegin_fields = [{ name = 'address', type = 'u8' }]";
    for (table, keys, cause) in [
        ("bus", "protocol = 'axi4lite'", "axi4-lite"),
        (
            "bus",
            "protocol = 'axi-stream'\naddress = 8",
            "axi-stream has no `address`",
        ),
        ("bus", "protocol = 'apb'\nid = 1", "apb has no `id`"),
        ("bus", "protocol = 'apb'\ndata = 12", "whole bytes"),
        ("bus", "protocol = 'axi4'\nin_flight = 65", "64"),
        (
            "bus",
            "protocol = 'apb'\ntimeout = '1min'",
            "at most 1,073,741,824 cycles",
        ),
        ("bus", own, "already a transaction's own field"),
        ("span", "period = '1ms'\nend_stream = 'far'", "stream"),
        ("mailbox", wide, "at most 64 bits"),
        ("mailbox", "protocol = 'native'\nlog = 9", "8"),
        (
            "gauge",
            "type = 'i32'\nbase = 'symbol'\nperiod = '1ms'",
            "unsigned",
        ),
    ] {
        assert_refused(table, keys, cause);
    }
}
