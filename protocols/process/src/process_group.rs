//! A group of processes that cannot outlive uclab.

use std::io;
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};

/// A program and all that it starts. Dropping this kills them.
pub(crate) struct ProcessGroup {
    pub(crate) id: i32,
    /// The group's leader. Its input closes however uclab ends, and then it kills the group.
    _watchdog: Child,
}

impl ProcessGroup {
    /// One with no program in it yet.
    pub(crate) fn new() -> io::Result<Self> {
        let watchdog = Command::new("/bin/sh")
            .args(["-c", "read -r _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let id = watchdog.id().and_then(|id| id.try_into().ok());
        Ok(Self { id: id.ok_or(io::ErrorKind::NotFound)?, _watchdog: watchdog })
    }

    pub(crate) fn kill(&self) {
        // Nobody has waited for the leader, so the number is still this group's. An error means
        // that all have ended.
        let _ = killpg(Pid::from_raw(self.id), Signal::SIGKILL);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}
