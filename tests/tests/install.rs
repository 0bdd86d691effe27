//! `hwtrace` installs from git and from its packages, and works far from the checkout.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hwtrace_tests::babeltrace;

const LIBRARIES: &[&str] = &[
    "hwtrace-analysis",
    "hwtrace-capture",
    "hwtrace-link",
    "hwtrace-ctf",
    "hwtrace-dashboard",
    "hwtrace-export",
    "hwtrace-firmware",
    "hwtrace-hdl",
    "hwtrace-query",
];
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Both installations share this, so that other people's crates are compiled once.
fn build_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("install")
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// `cargo install` into `home`. It is unoptimised, which changes nothing that is tested here.
fn install(home: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(home)
        .args(["install", "--debug", "--root", ".", "--target-dir"])
        .arg(build_dir());
    cargo.args([
        "--config=profile.dev.opt-level=0",
        "--config=profile.dev.debug=false",
    ]);
    // A build script that reached for Verilator would fail.
    cargo.env("VERILATOR_ROOT", "/nonexistent");
    cargo
}

fn assert_works(home: &Path) {
    let hwtrace = |arguments: &str| {
        run(Command::new(home.join("bin/hwtrace"))
            .current_dir(home)
            .args(arguments.split(' ')))
    };
    hwtrace("capture --demo --duration 200ms --strict -o trace");
    assert!(babeltrace::read(home.join("trace")).events.len() > 1000);

    let description = "name = 'probe'\nclock = '12MHz'\n[link]\ntype = 'uart'\nbaud = 3000000\n\
                       [[stream]]\nname = 'bus'\n[[stream.event]]\nname = 'tick'\n";
    fs::write(home.join("probe.toml"), description).unwrap();
    assert!(hwtrace("gen probe.toml -o rtl").contains("hwtrace capture --uart"));
    let lint = ["--lint-only", "-Wall", "-y", "rtl", "rtl/probe.v"];
    run(Command::new("verilator").current_dir(home).args(lint));
}

/// This installs the last commit, and not the working tree.
#[test]
fn it_installs_from_git() {
    let home = tempfile::tempdir().unwrap();
    let url = format!("file://{}", checkout().display());
    // Cargo would take the libraries that it built from an earlier commit for this one's.
    let mut clean = Command::new(env!("CARGO"));
    clean
        .current_dir(checkout())
        .args(["clean", "--target-dir"])
        .arg(build_dir());
    run(clean.args(LIBRARIES.iter().map(|name| format!("--package={name}"))));
    run(install(home.path()).args(["--locked", "--git", &url, "hwtrace"]));
    assert_works(home.path());
}

#[test]
fn it_installs_from_its_packages() {
    let home = tempfile::tempdir().unwrap();
    let packages = || LIBRARIES.iter().copied().chain(["hwtrace"]);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(checkout()).args([
        "package",
        "--locked",
        "--no-verify",
        "--allow-dirty",
        "--target-dir",
    ]);
    run(cargo
        .arg(home.path())
        .args(packages().map(|name| format!("--package={name}"))));
    for name in packages() {
        run(Command::new("tar")
            .current_dir(&home)
            .arg("xmf")
            .arg(format!("package/{name}-{VERSION}.crate")));
    }
    // The unpacked libraries stand in for the registry's copies.
    let patches = LIBRARIES
        .iter()
        .map(|name| format!("--config=patch.crates-io.{name}.path='{name}-{VERSION}'"));
    run(install(home.path()).args(patches).args([
        "--locked",
        "--path",
        &format!("hwtrace-{VERSION}"),
    ]));
    assert_works(home.path());
}
