//! All that the guest has: busybox, kernel modules, and `hwtrace`, OpenOCD and udev with their libraries.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use super::{packages, run};
use crate::program;

/// Each comes after those that it needs.
const MODULES: [&str; 16] = [
    "drivers/virtio/virtio_ring",
    "drivers/virtio/virtio",
    "drivers/virtio/virtio_pci_legacy_dev",
    "drivers/virtio/virtio_pci_modern_dev",
    "drivers/virtio/virtio_pci",
    "fs/netfs/netfs",
    "fs/fscache/fscache",
    "net/9p/9pnet",
    "net/9p/9pnet_virtio",
    "fs/9p/9p",
    "drivers/usb/common/usb-common",
    "drivers/usb/core/usbcore",
    "drivers/usb/host/xhci-hcd",
    "drivers/usb/host/xhci-pci",
    "drivers/usb/serial/usbserial",
    "drivers/usb/serial/ftdi_sio",
];

/// The same for `gadget.sh`, which loads them itself.
const GADGET_MODULES: [&str; 5] = [
    "fs/configfs/configfs",
    "drivers/usb/gadget/udc/udc-core",
    "drivers/usb/gadget/libcomposite",
    "drivers/usb/gadget/function/usb_f_fs",
    "drivers/usb/gadget/udc/dummy_hcd",
];

/// Writes the archive to `archive`, from the packages unpacked in `root`.
pub fn write(root: &Path, archive: &Path) {
    let tree = tempfile::tempdir().unwrap();
    let add = |source: &Path, place: &str| {
        let place = tree.path().join(place.trim_start_matches('/'));
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        fs::copy(source, place).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
    };

    let busybox = root.join("bin/busybox");
    add(&busybox, "bin/busybox");
    // `udevadm` is the daemon too, under the daemon's name.
    for (program, place) in [
        (program::path("hwtrace"), "bin/hwtrace"),
        ("/usr/bin/openocd".into(), "bin/openocd"),
        (root.join("bin/udevadm"), "bin/udevd"),
    ] {
        add(&program, place);
        let search = packages::library_path(root);
        let libraries = run(Command::new("ldd")
            .arg(program)
            .env("LD_LIBRARY_PATH", search));
        for library in libraries
            .split_whitespace()
            .filter(|word| word.starts_with('/'))
        {
            add(
                Path::new(library),
                library.trim_start_matches(root.to_str().unwrap()),
            );
        }
    }
    let modules = packages::entry(&root.join("lib/modules"), "").join("kernel");
    for (folder, names) in [("modules", &MODULES[..]), ("gadget", &GADGET_MODULES)] {
        for (order, name) in names.iter().enumerate() {
            let source = modules.join(name).with_extension("ko");
            add(&source, &format!("{folder}/{order:02}.ko"));
        }
    }
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/usb_rig");
    add(&scripts.join("init.sh"), "init");
    add(&scripts.join("gadget.sh"), "bin/gadget");
    for place in ["", "init", "bin/gadget"] {
        fs::set_permissions(tree.path().join(place), Permissions::from_mode(0o755)).unwrap();
    }

    run(Command::new("sh")
        .args(["-c", r#"find . | "$0" cpio -o -H newc -R 0:0"#])
        .arg(busybox)
        .current_dir(&tree)
        .stdout(File::create(archive).unwrap()));
}
