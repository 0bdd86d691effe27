//! Debian 12's kernel, busybox, udev and QEMU, downloaded and unpacked under `target/`.
//!
//! Nothing is installed, so the rig needs no root, and cannot displace a package: apt would remove
//! a backported `qemu-utils` to install this QEMU.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::run;
use crate::program;

/// The directory that holds the packages' files, as `/` would. It is made on first use.
pub fn root() -> PathBuf {
    let program = program::path("hwtrace");
    let target = program.ancestors().nth(2).expect("<target>/<profile>");
    let root = target.join("usb-rig");
    let lock = File::create(target.join("usb-rig.lock")).unwrap();
    lock.lock().unwrap();
    if !root.exists() {
        let work = tempfile::tempdir_in(target).unwrap();
        let unpacked = work.path().join("root");
        for package in download(work.path()) {
            run(Command::new("dpkg-deb")
                .arg("-x")
                .args([&package, &unpacked]));
        }
        fs::rename(unpacked, &root).unwrap();
    }
    root
}

/// The value of `LD_LIBRARY_PATH` with which the programs in `root` run.
pub fn library_path(root: &Path) -> OsString {
    let folders = ["usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu"];
    std::env::join_paths(folders.map(|folder| root.join(folder))).unwrap()
}

/// The one entry of `dir` whose name starts with `prefix`.
pub fn entry(dir: &Path, prefix: &str) -> PathBuf {
    let found = entries(dir).find(|path| {
        let name = path.file_name().unwrap_or_default();
        name.to_string_lossy().starts_with(prefix)
    });
    found.unwrap_or_else(|| panic!("no {prefix}* in {}", dir.display()))
}

/// Fetches the packages, and those of their libraries that this machine lacks, with package lists
/// of its own in `work`.
fn download(work: &Path) -> Vec<PathBuf> {
    let (lists, archives) = (work.join("lists"), work.join("archives"));
    for dir in [&lists, &archives] {
        fs::create_dir_all(dir.join("partial")).unwrap();
    }
    let apt = |program: &str, arguments: &str| {
        run(Command::new(program)
            .current_dir(&archives)
            .env("LC_ALL", "C")
            .arg(format!("-oDir::State::Lists={}", lists.display()))
            .arg(format!("-oDir::Cache={}", work.display()))
            .args(["-oDebug::NoLocking=1", "-oAcquire::Retries=3"])
            .args(arguments.split(' ')))
    };
    apt("apt-get", "update");
    let depends = apt("apt-cache", "depends linux-image-amd64");
    let mut words = depends.split_whitespace();
    let kernel = words.find(|&word| word == "Depends:").and(words.next());
    let kernel = kernel.expect("the USB rig needs Debian 12 on amd64");
    apt("apt-get", &format!("download busybox-static {kernel}"));
    apt(
        "apt-get",
        "install --download-only --yes --reinstall --no-install-recommends \
         qemu-system-x86 qemu-system-common qemu-system-data seabios udev",
    );
    entries(&archives)
        .filter(|path| path.extension().is_some_and(|ending| ending == "deb"))
        .collect()
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}
