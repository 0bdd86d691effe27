//! The crate needs neither `std` nor an allocator, by the compiler's word.
//!
//! `tests/bare/firmware.rs` is built into a static library, a final product like a firmware image.
//! It has its own panic handler, with which `std`'s would clash, and no allocator, which `alloc`
//! would demand. That holds for every crate in the graph, whether or not its code is called.

use std::path::Path;
use std::process::Command;

#[test]
fn firmware_links_without_std_and_without_an_allocator() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bare");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--locked",
        "--lib",
        "--config=profile.dev.opt-level=0",
    ]);
    let built = cargo.arg("--target-dir").arg(&target).output().unwrap();
    assert!(built.status.success(), "{built:?}");

    let errors = |options: &[&str]| {
        let output = Command::new("rustc")
            .current_dir(target.join("debug"))
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bare/firmware.rs"))
            .args([
                "--edition=2024",
                "--crate-type=staticlib",
                "-Cpanic=abort",
                "-Ldeps",
            ])
            .arg("--extern=hwtrace_firmware=libhwtrace_firmware.rlib")
            .args(options)
            .output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert_eq!(errors(&[]), "");
    assert!(errors(&["--cfg=with_std"]).contains("duplicate lang item `panic_impl`"));
    assert!(errors(&["--cfg=with_alloc"]).contains("no global memory allocator"));
}
