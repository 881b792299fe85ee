//! A party whose code is a program: it hands the program its mail, and acts on its lines.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};
use uclab_runtime::rand_core::Rng;
use uclab_runtime::{Abort, Ctx, PartyId, RawMessage, Requirement};

use crate::cpu_account::CpuAccount;
use crate::group_clock::GroupClock;
use crate::lines::{Action, FromProgram, ToProgram};
use crate::program::Program;

/// What one program may send before it is taken to flood.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// A wait with a timeout counts as one too, so that no program keeps itself busy for ever.
    pub(crate) messages: u64,
    pub(crate) bytes: u64,
}

struct Conversation<'a> {
    ctx: &'a Ctx,
    program: &'a mut Program,
    clock: GroupClock,
    account: CpuAccount,
    allowance: Allowance,
    used: Allowance,
}

/// Plays the party of `ctx` with `program`, and returns its output as JSON.
pub(crate) async fn converse(
    ctx: &Ctx,
    mut program: Program,
    allowance: Allowance,
) -> Result<String, Abort> {
    let clock = ctx.ideally(|| GroupClock::new(program.group.id));
    let mut conversation = Conversation {
        ctx,
        program: &mut program,
        account: CpuAccount::new(clock.latest()),
        clock,
        allowance,
        used: Allowance { messages: 0, bytes: 0 },
    };
    let ending = conversation.take_turns().await;
    ctx.ideally(|| match ending {
        Ok(result) => {
            program.dismiss();
            result
        }
        Err(what) => Err(ctx.void_run(program.fail(what))),
    })
}

impl Conversation<'_> {
    /// The party's result, or else what the program has done wrong. Only the program's own time is
    /// charged, and not that of the lines on uclab's side.
    async fn take_turns(&mut self) -> Result<Result<String, Abort>, String> {
        let ctx = self.ctx;
        ctx.ideally(|| self.begin_turn(&start_line(ctx)))?;
        loop {
            let (action, cpu) = ctx.ideally(|| self.next_action())?;
            ctx.charge_measured(cpu);
            match action {
                Action::Send { to, name, data } => {
                    self.count(data.len())?;
                    ctx.send_raw(&[to], name, &data);
                }
                Action::Wait { timeout } => {
                    timeout.iter().try_for_each(|_| self.count(0))?;
                    let event = wait(ctx, timeout).await;
                    ctx.ideally(|| self.begin_turn(&event))?;
                }
                Action::Output(value) => return Ok(Ok(value)),
                Action::Abort { check, culprit } => {
                    return Ok(ctx.require(&Requirement::new(check, ""), None, culprit));
                }
            }
        }
    }

    fn begin_turn(&mut self, event: &ToProgram) -> Result<(), String> {
        let line = event.to_line();
        self.clock.begin_turn();
        self.program.write(&line)
    }

    /// What the program does next, and the CPU time that it has taken to get there.
    fn next_action(&mut self) -> Result<(Action, Duration), String> {
        let line = self.program.read()?;
        let FromProgram { action, cpu_ns } = FromProgram::parse(&line, self.ctx.members())?;
        let measured = match action {
            Action::Wait { .. } => self.clock.end_turn(),
            Action::Send { .. } => self.clock.read(),
            // From here on it only ends, which is no more charged than its start-up.
            Action::Output(_) | Action::Abort { .. } => self.clock.read_last(),
        };
        Ok((action, self.account.charge(measured, cpu_ns.map(Duration::from_nanos))?))
    }

    fn count(&mut self, bytes: usize) -> Result<(), String> {
        self.used.messages += 1;
        self.used.bytes += bytes as u64;
        let Allowance { messages, bytes } = self.allowance;
        if self.used.messages > messages {
            return Err(format!(
                "floods: it has more than {messages} messages and timeouts; params.max_messages allows more"
            ));
        }
        if self.used.bytes > bytes {
            return Err(format!(
                "floods: it has sent more than {bytes} bytes; params.max_bytes allows more"
            ));
        }
        Ok(())
    }
}

fn start_line(ctx: &Ctx) -> ToProgram {
    ToProgram::Start {
        me: ctx.me().to_string(),
        parties: ctx.members().iter().map(PartyId::to_string).collect(),
        // Any JSON reader keeps a number of 53 bits.
        seed: ctx.rng().next_u64() >> 11,
    }
}

/// The next message, unless `timeout` passes first.
async fn wait(ctx: &Ctx, timeout: Option<Duration>) -> ToProgram {
    let (message, waited_ns) = match timeout {
        None => (ctx.recv_raw().await, None),
        Some(timeout) => {
            let start = ctx.clock_ns();
            match select(pin!(ctx.recv_raw()), pin!(ctx.sleep(timeout))).await {
                Either::Left((message, _)) => (message, Some(ctx.clock_ns().saturating_sub(start))),
                Either::Right(_) => return ToProgram::Timeout,
            }
        }
    };
    let RawMessage { from, name, bytes, .. } = message;
    ctx.ideally(|| ToProgram::Message {
        from: from.to_string(),
        name,
        data: hex::encode(bytes),
        waited_ns,
    })
}
