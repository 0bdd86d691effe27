//! All that the guest has: busybox, kernel modules, and `hwtrace` with its libraries.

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

/// Writes the archive to `archive`, from the packages unpacked in `root`.
pub fn write(root: &Path, archive: &Path) {
    let tree = tempfile::tempdir().unwrap();
    let add = |source: &Path, place: &str| {
        let place = tree.path().join(place.trim_start_matches('/'));
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        fs::copy(source, place).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
    };

    let (busybox, hwtrace) = (root.join("bin/busybox"), program::path("hwtrace"));
    add(&busybox, "bin/busybox");
    add(&hwtrace, "bin/hwtrace");
    for word in run(Command::new("ldd").arg(&hwtrace)).split_whitespace() {
        if word.starts_with('/') {
            add(Path::new(word), word);
        }
    }
    let modules = packages::entry(&root.join("lib/modules"), "").join("kernel");
    for (order, module) in MODULES.iter().enumerate() {
        let source = modules.join(module).with_extension("ko");
        add(&source, &format!("modules/{order:02}.ko"));
    }
    let init = tree.path().join("init");
    fs::write(&init, include_str!("init.sh")).unwrap();
    for path in [&init, tree.path()] {
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    run(Command::new("sh")
        .args(["-c", r#"find . | "$0" cpio -o -H newc -R 0:0"#])
        .arg(busybox)
        .current_dir(&tree)
        .stdout(File::create(archive).unwrap()));
}
