//! Our FTDI models, judged by the kernel's own driver, so that a mistake which they share with the
//! host's code cannot pass.

use std::fs;

use hwtrace_tests::usb_rig::{Guest, Model, Wiring};

#[test]
fn the_kernels_driver_agrees_with_our_models_on_divisors_channels_and_status_bytes() {
    let guest = Guest::take();
    let bytes: Vec<u8> = (0..=255).cycle().take(3000).collect();
    let on_channel_b = Model {
        wired_interface: 1,
        ..Model::ft2232h(Wiring::Uart { baud: 921_600 })
    };
    for (model, baud) in [
        (Model::ft232h(Wiring::Uart { baud: 3_000_000 }), 3_000_000),
        (on_channel_b, 921_600),
        (Model::ft232r(460_800), 460_800),
        (Model::ftx(57_600), 57_600),
    ] {
        let port = format!("/dev/ttyUSB{}", model.wired_interface);
        let chip = guest.plug(model);
        let script = format!("exec <{port}; stty raw -echo {baud}; touch raw; head -c 3000");
        let reader = guest.spawn(&script);
        reader.wait_until("stty", || fs::remove_file(guest.dir().join("raw")).is_ok());
        chip.send(&bytes);
        assert_eq!(reader.wait().stdout, bytes);
    }
}
