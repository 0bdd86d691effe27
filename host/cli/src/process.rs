//! The settings of this process that only Unix has.

#![allow(unsafe_code)]

/// From now on, only their owner can read the files and folders that it makes.
pub fn keep_files_private() {
    #[cfg(unix)]
    // SAFETY: `umask` only sets a number, and cannot fail.
    unsafe {
        libc::umask(0o077);
    }
}

/// Whether only its owner can read a file.
#[cfg(unix)]
pub fn is_private(path: &std::path::Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata()
        .is_ok_and(|it| it.permissions().mode() & 0o077 == 0)
}

#[cfg(not(unix))]
pub fn is_private(_: &std::path::Path) -> bool {
    false
}

/// Whether it was started so as to outlive its terminal, as by `nohup`.
#[cfg(unix)]
pub fn ignores_hangup() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills that in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
