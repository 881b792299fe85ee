//! The processes of a run on this machine.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::net::UdpSocket;
use tokio::process::{Child, ChildStdin};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{Instant, timeout_at};

/// How long dismissed processes get to end by themselves.
const GRACE: Duration = Duration::from_secs(1);

/// Child processes, none of which outlives this.
pub struct Processes {
    /// Each with its standard input. That closes however this process ends, so a child that watches it
    /// can end too.
    children: Vec<(Child, Option<ChildStdin>)>,
    runtime: Runtime,
}

impl Processes {
    /// None so far.
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            children: Vec::new(),
            runtime: Builder::new_current_thread().enable_all().build()?,
        })
    }

    /// So many addresses on loopback that the system holds to be free.
    pub fn free_addresses(&self, count: usize) -> io::Result<Vec<SocketAddr>> {
        self.runtime.block_on(async {
            let mut sockets = Vec::new();
            for _ in 0..count {
                sockets.push(UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?);
            }
            sockets.iter().map(UdpSocket::local_addr).collect()
        })
    }

    /// Starts one more, whose standard output goes nowhere.
    pub fn start(&mut self, command: Command) -> io::Result<()> {
        let _inside = self.runtime.enter();
        let mut command = tokio::process::Command::from(command);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
        let input = child.stdin.take();
        self.children.push((child, input));
        Ok(())
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.runtime.block_on(async {
            let deadline = Instant::now() + GRACE;
            for (child, _) in &mut self.children {
                if timeout_at(deadline, child.wait()).await.is_err() {
                    // It may have ended in between, and then there is nothing left to do.
                    let _ = child.kill().await;
                }
            }
        });
    }
}
