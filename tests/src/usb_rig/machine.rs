//! The QEMU process, and waiting on it.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::{initramfs, packages};

/// The root hub's ports that lead to a usbredir socket.
pub const MODEL_PORTS: [u8; 3] = [1, 2, 3];
/// The port of QEMU's own FT232BM.
pub const FT232BM_PORT: u8 = 4;

/// A wait fails after this long. Time that QEMU spends queued for a processor does not count, so a
/// loaded machine gets longer.
const TIMEOUT: Duration = Duration::from_secs(90);
/// A wait fails after this long, whatever the load.
const HARD_TIMEOUT: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(10);

/// Runs QEMU until standard input closes, which it does however the test program ends.
const SUPERVISOR: &str = r#"
    exec 3<&0
    "$@" &
    qemu=$!
    echo $qemu >pid
    { read -r _ <&3; kill -9 $qemu; } &
    wait $qemu
    kill $!
    touch ended
    read -r _
    rm -rf "$PWD"
"#;

/// A booted guest. Its folder holds its sockets, its logs, and `share`, which it sees as `/share`.
pub struct Machine {
    dir: PathBuf,
    supervisor: Child,
    jobs: OnceCell<UnixStream>,
}

impl Machine {
    pub fn boot() -> Self {
        let root = packages::root();
        let dir = tempfile::tempdir().unwrap().keep();
        fs::create_dir(dir.join("share")).unwrap();
        initramfs::write(&root, &dir.join("initramfs"));
        let supervisor = qemu(&root, &dir).spawn().unwrap();
        let machine = Self {
            dir,
            supervisor,
            jobs: OnceCell::new(),
        };
        machine.wait_until("the boot", || machine.share().join("ready").exists());
        machine
    }

    pub fn share(&self) -> PathBuf {
        self.dir.join("share")
    }

    /// QEMU's user and system time so far, over all its threads.
    pub fn processor_time(&self) -> Duration {
        const TICK: Duration = Duration::from_millis(10);
        let status = fs::read_to_string(self.proc_dir().unwrap().join("stat")).unwrap();
        let ticks = status.split(' ').skip(13).take(2);
        ticks.map(|ticks| TICK * ticks.parse().unwrap()).sum()
    }

    /// How long QEMU's threads have been ready to run but had no processor, added up.
    fn queued_time(&self) -> Duration {
        let of_thread = |thread: fs::DirEntry| {
            let counts = fs::read_to_string(thread.path().join("schedstat")).ok()?;
            Some(Duration::from_nanos(
                counts.split(' ').nth(1)?.parse().ok()?,
            ))
        };
        let threads = self
            .proc_dir()
            .and_then(|dir| fs::read_dir(dir.join("task")).ok());
        threads
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(of_thread)
            .sum()
    }

    /// QEMU's folder in `/proc`, once it has been started.
    fn proc_dir(&self) -> Option<PathBuf> {
        let pid = fs::read_to_string(self.dir.join("pid")).ok()?;
        Some(Path::new("/proc").join(pid.strip_suffix('\n')?))
    }

    /// Has the guest run the `script` in `job`, which is a folder under `/share`.
    pub fn start_job(&self, job: &Path) {
        let connect = || UnixStream::connect(self.dir.join("jobs")).unwrap();
        let mut jobs = self.jobs.get_or_init(connect);
        writeln!(jobs, "{}", Path::new("/share").join(job).display()).unwrap();
    }

    /// Connects to the socket behind a USB port. Closing it unplugs what is there.
    pub fn connect(&self, port: u8) -> UnixStream {
        UnixStream::connect(self.dir.join(format!("port{port}"))).unwrap()
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, mut is_done: impl FnMut() -> bool) {
        let (started, queued_before) = (Instant::now(), self.queued_time());
        let queued = || self.queued_time().saturating_sub(queued_before);
        while !is_done() {
            assert!(!self.dir.join("ended").exists(), "QEMU ended before {what}");
            let waited = started.elapsed();
            assert!(
                waited < TIMEOUT || waited < HARD_TIMEOUT.min(TIMEOUT + queued()),
                "gave up waiting for {what} after {waited:.0?}; QEMU lacked a processor for {:.0?}",
                queued()
            );
            thread::sleep(POLL);
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if thread::panicking() {
            for log in ["console.log", "qemu.log"] {
                let text = fs::read(self.dir.join(log)).unwrap_or_default();
                eprintln!("--- {log}\n{}", String::from_utf8_lossy(&text));
            }
        }
        // This closes the supervisor's standard input first.
        let _ = self.supervisor.wait();
    }
}

fn qemu(root: &Path, dir: &Path) -> Command {
    let log = File::create(dir.join("qemu.log")).unwrap();
    let mut command = Command::new("sh");
    command
        .args(["-c", SUPERVISOR, "sh"])
        .arg(root.join("usr/bin/qemu-system-x86_64"))
        .args("-nodefaults -no-user-config -display none -no-reboot".split(' '))
        .args("-accel tcg -cpu Westmere -smp 2 -m 1G -initrd initramfs".split(' '))
        .arg("-kernel")
        .arg(packages::entry(&root.join("boot"), "vmlinuz"))
        // The timer check fails on a busy host, and the rest only slows emulation.
        .arg("-append")
        .arg("console=ttyS0 quiet panic=-1 no_timer_check mitigations=off init_on_alloc=0")
        .args(["-serial", "file:console.log"])
        .args(["-serial", "unix:jobs,server=on,wait=off"])
        .arg("-virtfs")
        .arg("local,path=share,mount_tag=share,security_model=none")
        .args(["-device", "qemu-xhci"]);
    for firmware in ["usr/share/qemu", "usr/share/seabios"] {
        command.arg("-L").arg(root.join(firmware));
    }
    let models = MODEL_PORTS.map(|port| ("usb-redir", port));
    for (device, port) in models.into_iter().chain([("usb-serial", FT232BM_PORT)]) {
        let socket = format!("socket,id=port{port},path=port{port},server=on,wait=off");
        let device = format!("{device},chardev=port{port},port={port}");
        command.args(["-chardev", &socket, "-device", &device]);
    }
    command
        .env("LD_LIBRARY_PATH", packages::library_path(root))
        .env(
            "QEMU_MODULE_DIR",
            root.join("usr/lib/x86_64-linux-gnu/qemu"),
        )
        .current_dir(dir)
        // Out of reach of Ctrl-C, so that the supervisor lives to clear up.
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(log.try_clone().unwrap())
        .stderr(log);
    command
}
