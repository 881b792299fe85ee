//! The processes of one run on loopback.

use std::io;
use std::process::Command;

use tempfile::TempDir;
use uclab_live::Processes;
use uclab_runtime::live::Role;

use super::Roster;
use crate::error::{BadInput, Error};

pub(super) struct Cluster {
    /// They end before their folder goes.
    _processes: Processes,
    _folder: TempDir,
}

fn cannot_start(error: io::Error) -> BadInput {
    BadInput::new(
        format!("cannot start the parties' processes: {error}"),
        "a live run needs loopback and a temporary folder",
    )
}

impl Cluster {
    /// Starts `members` with new keys. The roster has a coordinator too. They may start programs
    /// if the run `has_programs`, which the user has allowed then.
    pub(super) fn start(members: &[Role], has_programs: bool) -> Result<(Self, Roster), Error> {
        let folder =
            tempfile::Builder::new().prefix("uclab-live-").tempdir().map_err(cannot_start)?;
        let roles = members.iter().copied().chain([Role::Coordinator]);
        let mut processes = Processes::new().map_err(cannot_start)?;
        let addresses = processes.free_addresses(members.len() + 1).map_err(cannot_start)?;
        let roster = Roster::create(folder.path(), &Vec::from_iter(roles.zip(addresses)))?;
        for member in members {
            let mut command = Command::new(std::env::current_exe().map_err(cannot_start)?);
            command
                .args(["party", "--until-eof", "--id", &member.to_string(), "--roster"])
                .arg(&roster.path)
                .args(has_programs.then_some("--allow-exec"));
            processes.start(command).map_err(cannot_start)?;
        }
        Ok((Self { _processes: processes, _folder: folder }, roster))
    }
}
