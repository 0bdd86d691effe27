//! A test's turn at the machine, and the processes that it runs there.

use std::cell::{Cell, RefCell};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use super::machine::{MODEL_PORTS, Machine};
use super::{Device, Ft232bm, Model};

/// One boot serves all the tests of a program, unless one fails and may have left a mess.
static MACHINE: Mutex<Option<Machine>> = Mutex::new(None);

/// The guest, with nothing plugged in and an empty working directory. Its processes are root's;
/// `su user -c '...'` gives one that is not.
pub struct Guest {
    dir: TempDir,
    jobs: Cell<u32>,
    pub(super) free_ports: RefCell<Vec<u8>>,
    machine: MutexGuard<'static, Option<Machine>>,
}

impl Guest {
    /// Waits for this test's turn, and boots the machine if it is not running.
    pub fn take() -> Self {
        let mut machine = MACHINE.lock().unwrap_or_else(PoisonError::into_inner);
        let dir = tempfile::tempdir_in(machine.get_or_insert_with(Machine::boot).share()).unwrap();
        fs::set_permissions(&dir, Permissions::from_mode(0o777)).unwrap();
        Self {
            dir,
            jobs: Cell::new(0),
            free_ports: RefCell::new(MODEL_PORTS.into_iter().rev().collect()),
            machine,
        }
    }

    /// Where this machine sees the guest's working directory.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// Plugs in a device, and waits until the kernel has set it up. Three fit at once.
    pub fn plug(&self, model: Model) -> Device<'_> {
        Device::new(self, model)
    }

    /// Plugs in QEMU's own FT232BM, and waits until the kernel has set it up.
    pub fn plug_ft232bm(&self) -> Ft232bm<'_> {
        Ft232bm::new(self)
    }

    /// Starts a shell script. Signals go to the shell, or to the program that it has `exec`ed.
    pub fn spawn(&self, script: &str) -> Process<'_> {
        let job = self.dir().join(format!(".job{}", self.jobs.get()));
        self.jobs.update(|jobs| jobs + 1);
        fs::create_dir(&job).unwrap();
        fs::write(job.join("script"), script).unwrap();
        let machine = self.machine();
        machine.start_job(job.strip_prefix(machine.share()).unwrap());
        Process { guest: self, job }
    }

    /// Runs a shell script, which must succeed, and gives what it printed.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let output = self.spawn(script).wait();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Starts `hwtrace capture --json -o capture` with `options`.
    pub fn capture(&self, options: &str) -> Process<'_> {
        self.spawn(&format!("exec hwtrace capture --json -o capture {options}"))
    }

    /// Where this machine sees the folder that [`capture`](Self::capture) writes.
    pub fn capture_dir(&self) -> PathBuf {
        self.dir().join("capture")
    }

    /// Waits for a condition, and fails after 90 s, or later on a loaded machine.
    #[track_caller]
    pub fn wait_until(&self, what: &str, is_done: impl FnMut() -> bool) {
        self.machine().wait_until(what, is_done);
    }

    /// How long this machine's processors have worked on the guest since its boot.
    pub fn processor_time(&self) -> Duration {
        self.machine().processor_time()
    }

    pub(super) fn machine(&self) -> &Machine {
        self.machine.as_ref().expect("booted when taken")
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        if thread::panicking() {
            *self.machine = None;
        }
    }
}

/// A process in the guest. It is killed if it is dropped while it runs.
pub struct Process<'a> {
    guest: &'a Guest,
    job: PathBuf,
}

impl Process<'_> {
    /// What it has written to standard error so far.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.read("stderr")).into_owned()
    }

    /// Waits for a condition, and fails at once if the process ends without it.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut is_done: impl FnMut() -> bool) {
        self.guest.wait_until(what, || {
            let (status, done) = (self.number("status"), is_done());
            assert!(done || status.is_none(), "exit {status:?} before {what}");
            done
        });
    }

    /// Waits until a count in the summary of a [`Guest::capture`] has reached `count`.
    #[track_caller]
    pub fn wait_for(&self, key: &str, count: u64) {
        let path = self.guest.capture_dir().join("capture.json");
        self.wait_until(&format!("{key} to reach {count}"), || {
            fs::read(&path).is_ok_and(|text| {
                serde_json::from_slice::<Value>(&text).unwrap()[key].as_u64() >= Some(count)
            })
        });
    }

    /// Its process id in the guest.
    pub fn id(&self) -> i32 {
        self.wait_until("the start", || self.number("pid").is_some());
        self.number("pid").unwrap()
    }

    /// Sends a signal, such as `TERM`.
    pub fn signal(&self, name: &str) {
        let pid = self.id();
        // It may end by itself first, and its status will tell.
        self.guest.spawn(&format!("kill -{name} {pid}")).wait();
    }

    /// Sends what Ctrl-C does, and waits for the end.
    pub fn interrupt(self) -> Output {
        self.signal("INT");
        self.wait()
    }

    /// Waits for the end. Death by a signal shows as the shell shows it: as 128 and its number.
    pub fn wait(self) -> Output {
        let has_ended = || self.number("status").is_some();
        self.guest.wait_until("a process to end", has_ended);
        Output {
            status: ExitStatus::from_raw(self.number("status").unwrap() << 8),
            stdout: self.read("stdout"),
            stderr: self.read("stderr"),
        }
    }

    fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.job.join(file)).unwrap_or_default()
    }

    /// The number in `file`, once its line is whole.
    fn number(&self, file: &str) -> Option<i32> {
        let text = String::from_utf8(self.read(file)).ok()?;
        text.strip_suffix('\n')?.parse().ok()
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let script = self.read("script");
            eprintln!("--- {}\n{}", script.escape_ascii(), self.stderr());
        } else if self.number("status").is_none() {
            self.signal("KILL");
            self.wait_until("a process to die", || self.number("status").is_some());
        }
    }
}
