//! A running program: its start, its pipes and its end.
//!
//! Every error here completes the sentence "The program ...".

use std::cell::RefCell;
use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStdout, Command};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use uclab_runtime::{PartyId, ProgramFailure};

use crate::lines::{MOST_LINE_BYTES, quoted};
use crate::process_group::ProcessGroup;
use crate::standard_error::StandardError;

/// How long a program gets to end by itself, and its pipes to run dry.
const GRACE: Duration = Duration::from_secs(1);

/// How to start a party's program.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) executable: String,
    pub(crate) arguments: Vec<String>,
    pub(crate) folder: PathBuf,
    pub(crate) parties: u16,
    /// The wall time that its start-up, or one turn, may take.
    pub(crate) patience: Duration,
}

/// Starts the programs of one run, and sees them out.
pub(crate) struct Launcher {
    invocation: Invocation,
    /// Each of these waits for a program that has given its last line.
    leaving: RefCell<JoinSet<()>>,
    runtime: Runtime,
}

pub(crate) struct Program {
    party: PartyId,
    pub(crate) group: ProcessGroup,
    child: Child,
    input: pipe::Sender,
    output: BufReader<ChildStdout>,
    errors: StandardError,
    /// Whether the first byte of its next line has been written already.
    has_first_byte: bool,
    /// When its present turn has taken too long.
    deadline: Instant,
    launcher: Rc<Launcher>,
}

impl Launcher {
    pub(crate) fn new(invocation: Invocation) -> io::Result<Rc<Self>> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        Ok(Rc::new(Self { invocation, leaving: RefCell::default(), runtime }))
    }

    /// Starts the program of `party`, and waits until it reads its input.
    pub(crate) fn start(self: &Rc<Self>, party: PartyId) -> Result<Program, ProgramFailure> {
        let (mut program, its_input) = self.spawn(party).map_err(|error| {
            let Invocation { executable, folder, .. } = &self.invocation;
            let folder = folder.display();
            ProgramFailure::new(party, format!("`{executable}` cannot start in {folder}: {error}"))
        })?;
        match self.runtime.block_on(program.await_start_up(&its_input)) {
            Ok(()) => Ok(program),
            Err(what) => Err(program.fail(what)),
        }
    }

    /// Returns also a second handle on the program's end of its input.
    fn spawn(self: &Rc<Self>, party: PartyId) -> io::Result<(Program, PipeReader)> {
        let _inside = self.runtime.enter();
        let Invocation { executable, arguments, folder, parties, patience } = &self.invocation;
        let (group, (its_input, input)) = (ProcessGroup::new()?, io::pipe()?);
        // What a relative path is relative to differs between systems, unless it is made absolute.
        let executable = match executable.contains('/') {
            true => std::path::absolute(folder.join(executable))?,
            false => executable.into(),
        };
        let mut child = Command::new(executable)
            .args(arguments)
            .current_dir(folder)
            .env("UCLAB_PARTY", party.to_string())
            .env("UCLAB_PARTIES", parties.to_string())
            .stdin(its_input.try_clone()?)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(group.id)
            .kill_on_drop(true)
            .spawn()?;
        let program = Program {
            party,
            group,
            input: pipe::Sender::from_owned_fd(input.into())?,
            output: BufReader::new(child.stdout.take().expect("it is piped")),
            errors: StandardError::follow(child.stderr.take().expect("it is piped")),
            child,
            has_first_byte: false,
            deadline: Instant::now() + *patience,
            launcher: self.clone(),
        };
        Ok((program, its_input))
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        self.runtime.block_on(self.leaving.take().join_all());
    }
}

fn has_unread_bytes(pipe: &impl AsFd) -> bool {
    let mut watched = [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)];
    poll(&mut watched, PollTimeout::ZERO).is_ok()
        && watched[0].revents().is_some_and(|events| events.contains(PollFlags::POLLIN))
}

impl Program {
    /// The start-up is over when the program reads. To see that, it is given the first byte of its
    /// first line, with which it can do nothing yet.
    async fn await_start_up(&mut self, its_input: &PipeReader) -> Result<(), String> {
        self.input.write_all(b"{").await.map_err(|error| format!("takes no input: {error}"))?;
        self.has_first_byte = true;
        while has_unread_bytes(its_input) {
            // One that writes before it reads is judged by what it writes.
            if has_unread_bytes(self.output.get_ref()) {
                break;
            }
            if self.child.try_wait().is_ok_and(|status| status.is_some()) {
                return Err(self.how_it_ended().await);
            }
            if Instant::now() > self.deadline {
                return Err(self.too_slow("did not read its input"));
            }
            sleep(Duration::from_millis(1)).await;
        }
        Ok(())
    }

    /// Begins a turn with `line`.
    pub(crate) fn write(&mut self, line: &[u8]) -> Result<(), String> {
        if !self.output.buffer().trim_ascii().is_empty() {
            return Err(format!(
                "wrote {} after `wait`, out of turn",
                quoted(self.output.buffer())
            ));
        }
        let line = &line[usize::from(std::mem::take(&mut self.has_first_byte))..];
        self.deadline = Instant::now() + self.launcher.invocation.patience;
        self.launcher.clone().runtime.block_on(async {
            match timeout_at(self.deadline, self.input.write_all(line)).await {
                Err(_) => Err(self.too_slow("did not read its input")),
                // If it has ended, reading tells how.
                Ok(_) => Ok(()),
            }
        })
    }

    /// The next line of its turn that is not blank.
    pub(crate) fn read(&mut self) -> Result<Vec<u8>, String> {
        self.launcher.clone().runtime.block_on(async {
            let mut line = Vec::new();
            while line.trim_ascii().is_empty() {
                let next = timeout_at(self.deadline, self.next_line()).await;
                // Endless blank lines are always ready, and so would never meet the timeout.
                match next {
                    Ok(next) if Instant::now() < self.deadline => line = next?,
                    _ => return Err(self.too_slow("did not end its turn")),
                }
            }
            Ok(line)
        })
    }

    async fn next_line(&mut self) -> Result<Vec<u8>, String> {
        let (mut line, mut output) = (Vec::new(), (&mut self.output).take(MOST_LINE_BYTES));
        // Its output stays open after its end if a process that it has started lives on.
        let has_ended = async {
            let _ = self.child.wait().await;
            sleep(GRACE).await;
        };
        tokio::select! {
            biased;
            _ = output.read_until(b'\n', &mut line) => {}
            () = has_ended => {}
        }
        match line.last() {
            None => Err(self.how_it_ended().await),
            Some(&last) if last != b'\n' && line.len() as u64 == MOST_LINE_BYTES => {
                Err("wrote a line of more than 128 MiB".into())
            }
            Some(_) => Ok(line),
        }
    }

    fn too_slow(&self, what: &str) -> String {
        let patience = self.launcher.invocation.patience;
        format!(
            "{what} within {patience:?}; it must flush each line, and params.patience allows more"
        )
    }

    async fn how_it_ended(&mut self) -> String {
        match timeout(GRACE, self.child.wait()).await {
            Ok(Ok(status)) => format!("ended before its `output` or `abort` ({status})"),
            _ => "closed its standard output before its `output` or `abort`".to_owned(),
        }
    }

    /// Kills the program for `what` it has done.
    pub(crate) fn fail(mut self, what: String) -> ProgramFailure {
        self.group.kill();
        self.launcher.clone().runtime.block_on(async {
            let _ = timeout(GRACE, self.errors.ended()).await;
        });
        ProgramFailure::new(self.party, what).with_standard_error(self.errors.last_lines())
    }

    /// Lets a program that has given its last line end by itself, for a moment.
    pub(crate) fn dismiss(self) {
        let Self { group, mut child, output, launcher, .. } = self;
        let mut leaving = launcher.leaving.borrow_mut();
        while leaving.try_join_next().is_some() {}
        let see_out = async move {
            let _ = timeout(GRACE, child.wait()).await;
            drop((group, output));
        };
        leaving.spawn_on(see_out, launcher.runtime.handle());
    }
}
