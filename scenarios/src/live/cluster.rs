//! The processes of one run on loopback.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use uclab_runtime::live::Role;

use super::Roster;
use crate::error::{BadInput, Error};

/// How long dismissed processes get to end by themselves.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Cluster {
    children: Vec<Child>,
    _folder: TempDir,
}

fn cannot_start(error: io::Error) -> BadInput {
    BadInput::new(
        format!("cannot start the parties' processes: {error}"),
        "a live run needs loopback and a temporary folder",
    )
}

/// Ports that the system holds to be free.
fn free_addresses(count: usize) -> io::Result<Vec<SocketAddr>> {
    let sockets: io::Result<Vec<_>> =
        (0..count).map(|_| UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))).collect();
    sockets?.iter().map(UdpSocket::local_addr).collect()
}

impl Cluster {
    /// Starts `members` with new keys. The roster has a coordinator too.
    pub(super) fn start(members: &[Role]) -> Result<(Self, Roster), Error> {
        let folder =
            tempfile::Builder::new().prefix("uclab-live-").tempdir().map_err(cannot_start)?;
        let roles = members.iter().copied().chain([Role::Coordinator]);
        let addresses = free_addresses(members.len() + 1).map_err(cannot_start)?;
        let roster = Roster::create(folder.path(), &Vec::from_iter(roles.zip(addresses)))?;
        let mut cluster = Self { children: Vec::new(), _folder: folder };
        for member in members {
            let mut command = Command::new(std::env::current_exe().map_err(cannot_start)?);
            command
                .args(["party", "--until-eof", "--id", &member.to_string(), "--roster"])
                .arg(&roster.path);
            // The pipe closes however this process ends, and the child ends with it.
            cluster.children.push(
                command
                    .stdin(Stdio::piped())
                    .stdout(Stdio::null())
                    .spawn()
                    .map_err(cannot_start)?,
            );
        }
        Ok((cluster, roster))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let began = Instant::now();
        for child in &mut self.children {
            while matches!(child.try_wait(), Ok(None)) && began.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(1));
            }
            let _ = (child.kill(), child.wait());
        }
    }
}
