//! `hwtrace devices`, and its udev rule.

use hwtrace_tests::usb_rig::{Guest, Model, Wiring};
use serde_json::{Value, json};

fn listed(guest: &Guest, user: &str) -> Value {
    serde_json::from_str(&guest.run(&format!("su {user} -c 'hwtrace devices --json'"))).unwrap()
}

fn port<'a>(list: &'a Value, name: &str) -> &'a Value {
    let ports = list["serial_ports"].as_array().unwrap();
    ports.iter().find(|port| port["name"] == name).unwrap()
}

#[test]
fn devices_are_listed_with_their_commands_and_are_not_touched() {
    let guest = Guest::take();
    let chip = guest.plug(Model::ft2232h(Wiring::AsyncFifo));
    let _bulk = guest.plug(Model {
        product: "Clear\x1b[2J",
        serial: Some("a;b"),
        ..Model::vendor_bulk()
    });
    let before = chip.traffic().requests;

    let text = guest.run("hwtrace devices");
    for phrase in [
        "FT2232H 0403:6010 (serial FT000001): Dual RS232-HS",
        "hwtrace capture --usb 0403:6010 --serial FT000001",
        "Channel B (interface 1) is read",
        "Clear\u{FFFD}[2J",
        "hwtrace capture --usb 1209:0001 --serial 'a;b'",
        "hwtrace capture --uart /dev/ttyUSB1",
    ] {
        assert!(text.contains(phrase), "no {phrase:?} in: {text}");
    }
    let list = listed(&guest, "root");
    assert_eq!(list["usb"].as_array().unwrap().len(), 2);
    assert_eq!(
        list["usb"][0],
        json!({
            "id": "0403:6010", "port": "1-1", "serial": "FT000001", "product": "Dual RS232-HS",
            "chip": "FT2232H", "interface": 1, "obstacle": null,
            "modes": ["uart", "jtag", "fifo", "sync-fifo"],
        })
    );
    assert_eq!(port(&list, "/dev/ttyUSB1")["interface"], 1);
    assert_eq!(chip.traffic().requests, before);
}

#[test]
fn the_list_says_what_stands_in_the_way() {
    let guest = Guest::take();
    let _chip = guest.plug(Model::ft232r(115_200));
    let terminal = guest.spawn("exec </dev/ttyUSB0; touch open; exec sleep 600");
    terminal.wait_until("the terminal", || guest.dir().join("open").exists());
    for (user, kind) in [("user", "permission"), ("root", "in_use")] {
        let list = listed(&guest, user);
        assert_eq!(list["usb"][0]["serial"], "FT000001");
        assert_eq!(list["usb"][0]["obstacle"]["kind"], kind);
        assert_eq!(port(&list, "/dev/ttyUSB0")["obstacle"]["kind"], kind);
    }
}

#[test]
fn the_udev_rule_opens_the_bridges_and_the_named_devices_to_a_user_and_no_others() {
    let guest = Guest::take();
    let udev = guest.spawn(
        "mkdir -p /etc/udev/rules.d
         hwtrace devices --udev-rule 1209:0001 >/etc/udev/rules.d/70-hwtrace.rules
         exec udevd",
    );
    guest.run("until [ -e /run/udev/control ]; do sleep 0.02; done");
    let unnamed = Model {
        product_id: 2,
        ..Model::vendor_bulk()
    };
    let models = [unnamed, Model::vendor_bulk(), Model::ft232r(115_200)];
    let _devices = models.map(|model| guest.plug(model));
    guest.wait_until("udev", || {
        let list = listed(&guest, "user");
        let opened = [
            &list["usb"][1],
            &list["usb"][2],
            port(&list, "/dev/ttyUSB0"),
        ];
        opened.iter().all(|entry| entry["obstacle"].is_null())
    });
    let list = listed(&guest, "user");
    assert_eq!(list["usb"][0]["obstacle"]["kind"], "permission");

    let capture = guest.spawn("su user -c 'hwtrace capture --usb --duration 0.1'");
    let said = String::from_utf8(capture.wait().stderr).unwrap();
    assert!(said.contains("no bytes arrived"), "{said}");
    udev.signal("TERM");
    udev.wait();
}
