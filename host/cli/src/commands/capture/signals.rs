//! What signals do to a capture.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hwtrace_capture::Capture;
use signal_hook::{consts, flag};

/// A flag that Ctrl-C, `kill` and a closed terminal set. Under `nohup` that last one does not.
pub fn stop_flag() -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::default();
    flag::register(consts::SIGINT, Arc::clone(&stop))?;
    flag::register(consts::SIGTERM, Arc::clone(&stop))?;
    #[cfg(unix)]
    {
        if !crate::process::ignores_hangup() {
            flag::register(consts::SIGHUP, Arc::clone(&stop))?;
        }
        // Neither a limit on a file's size, which must show as a failed write, nor an early
        // trigger may kill us.
        for signal in [consts::SIGXFSZ, consts::SIGUSR1] {
            flag::register(signal, Arc::default())?;
        }
    }
    Ok(stop)
}

/// Has SIGUSR1 trigger the capture's flight recorder.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn trigger(capture: &Capture) -> io::Result<()> {
    #[cfg(unix)]
    {
        let mut signals = signal_hook::iterator::Signals::new([consts::SIGUSR1])?;
        let trigger = capture.triggerer();
        std::thread::spawn(move || signals.forever().for_each(|_| trigger("SIGUSR1")));
    }
    Ok(())
}
