//! The keys of the protocol `process`, and the course of its runs.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Map, Value};
use uclab_runtime::deployment::{Deployment, Layout, Referee, Request, Script, Terms, one_by_one};
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Key, Protocol, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, ProgramFailure};

use crate::conversation::{Allowance, converse};
use crate::group_clock;
use crate::program::{Invocation, Launcher, Program};

const N: Key<u16> = Key::integer("n", 1..=256, 3).doc("Parties");
const COMMAND: Key<Option<Vec<String>>> = Key::texts("command")
    .doc("The program and its arguments. It is started once per party, in the scenario's folder");
const PATIENCE: Key<Option<Duration>> = Key::duration("patience")
    .doc("The wall time that a program's start-up, or one turn, may take. Defaults to 20 s");
const MAX_MESSAGES: Key<u64> = Key::integer("max_messages", 0..=1 << 40, 200_000)
    .doc("A program with more messages and timeouts than this is taken to flood");
const MAX_BYTES: Key<u64> = Key::integer("max_bytes", 0..=1 << 50, 1 << 28)
    .doc("A program that sends more bytes than this is taken to flood");

/// Roughly what an interpreter takes.
const MEMORY_PER_PROGRAM: u64 = 16 << 20;

/// The protocol `process`.
pub struct Process;

struct Run {
    invocation: Invocation,
    allowance: Allowance,
    /// The key that makes a run have more than one request, if one does.
    repeated_by: Option<&'static str>,
}

impl Protocol for Process {
    fn spec(&self) -> Spec {
        Spec::new("process", "Each party is a program, in any language, that speaks JSON lines")
            .key(&N)
            .key(&COMMAND)
            .key(&PATIENCE)
            .key(&MAX_MESSAGES)
            .key(&MAX_BYTES)
            .phase("run")
            .deployment()
            .open_names()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        ignore_refills(settings);
        let command = settings.read(&COMMAND).unwrap_or_default();
        let Some((executable, arguments)) = command.split_first() else {
            let help = r#"add it under [params], as in command = ["python3", "sum.py"]"#;
            return Err(COMMAND.invalid("there is no command to run", help).or_at("protocol"));
        };
        let patience = settings.read(&PATIENCE).unwrap_or(Duration::from_secs(20));
        if patience.is_zero() {
            return Err(PATIENCE.invalid("no program is that quick", "give a time above 0"));
        }
        let invocation = Invocation {
            executable: executable.clone(),
            arguments: arguments.to_vec(),
            folder: settings.admit_program(&COMMAND.path(), &command)?,
            parties: settings.read(&N),
            patience,
        };
        let allowance =
            Allowance { messages: settings.read(&MAX_MESSAGES), bytes: settings.read(&MAX_BYTES) };
        let repeated_by = match (settings.has_workload(), settings.warmup()) {
            (true, _) => Some("workload.rate"),
            (false, 1..) => Some("warmup"),
            (false, 0) => None,
        };
        Ok(Box::new(Run { invocation, allowance, repeated_by }))
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        PartyId::servers(self.invocation.parties)
    }

    fn memory(&self) -> u64 {
        u64::from(self.invocation.parties) * MEMORY_PER_PROGRAM
    }

    fn request_cost(&self) -> RequestCost {
        let mut cost = RequestCost::among(self.invocation.parties.into());
        cost.memory += self.memory();
        cost
    }

    fn caveats(&self) -> Vec<String> {
        let caveat = "this system does not tell a program's CPU time, so a line without `cpu_ns` \
            is timed by the wall's clock";
        Vec::from_iter((!group_clock::is_available()).then(|| caveat.to_owned()))
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        let Some(key) = self.repeated_by else { return Ok(()) };
        let cause = "each request starts the programs anew, and a live run would count that time";
        Err(Invalid::new(key, cause, "simulate it, or remove the key")
            .or_at("workload.concurrency"))
    }

    fn run(&self, env: &mut Env) {
        let launcher = Launcher::new(self.invocation.clone()).map_err(|error| error.to_string());
        let programs = Programs { run: self, launcher, ready: RefCell::default() };
        // A live run's time is the wall's, so the start-up must be over before the phase begins.
        programs.ready.replace(env.live_party().map(|party| programs.start(party)));
        let mut last = LastOutputs::default();
        env.drive(&programs, Outputs::stateless(&self.parties()), &mut last);
        env.publish("outputs", last.0.into());
    }
}

struct Programs<'a> {
    run: &'a Run,
    launcher: Result<Rc<Launcher>, String>,
    /// In a live run, that of this process's party.
    ready: RefCell<Option<Result<Program, ProgramFailure>>>,
}

impl Programs<'_> {
    fn start(&self, party: PartyId) -> Result<Program, ProgramFailure> {
        let cannot_start = |why| ProgramFailure::new(party, format!("cannot start: {why}"));
        self.launcher.as_ref().map_err(cannot_start)?.start(party)
    }
}

impl Deployment for Programs<'_> {
    type State = ();
    type Input = ();
    /// The program's value, as JSON.
    type Output = String;

    fn layout(&self) -> Layout {
        Layout::new(self.run.parties())
    }

    fn request(&self, terms: Terms) -> Request<()> {
        Request::new("run", terms.signers.iter().map(|&party| (party, ())))
    }

    fn script(&self, env: &Env) -> Script<'_, ()> {
        one_by_one(self, env, 1, env.rng("inputs"))
    }

    async fn serve(&self, ctx: &Ctx, _: Result<&(), Abort>, (): &()) -> Result<String, Abort> {
        let program = ctx.ideally(|| self.ready.take().unwrap_or_else(|| self.start(ctx.me())));
        converse(ctx, program.map_err(|failure| ctx.void_run(failure))?, self.run.allowance).await
    }
}

/// Each party's output in the last request that has ended.
#[derive(Default)]
struct LastOutputs(Map<String, Value>);

impl Referee<Programs<'_>> for LastOutputs {
    fn watch(&mut self, _: &mut Env, request: &Request<()>, outputs: &Outputs<String>) {
        let value = |party: PartyId| {
            Some((party.to_string(), serde_json::from_str(outputs.get(party)?).ok()?))
        };
        self.0 = request.members().into_iter().filter_map(value).collect();
    }
}
