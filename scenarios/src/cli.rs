use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};
use tracing::level_filters::LevelFilter;
use uclab_primitives::Instructions;
use uclab_runtime::Bug;
use uclab_runtime::registry::Registry;

use crate::commands::{
    Completion, calibrate, check, distinguish, explore, list, merge, new, party, replay, report,
    roster, run, slurm,
};
use crate::error::{BadInput, Error, describe_program};
use crate::output::json;
use crate::output::terminal::{Printable, printable};
use crate::scenario::schema;

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
const BUG: u8 = 3;

/// A laboratory for multi-party protocols.
#[derive(Parser)]
#[command(name = "uclab", version, after_help = "Start with `uclab run wan`, or see `uclab list`.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log aborts and fired rules to standard error; twice: every send; three times: arrivals too
    #[arg(short, long, action = ArgAction::Count, global = true)]
    verbose: u8,
    /// Let scenarios start the programs that they name, with all of your rights
    #[arg(long, global = true)]
    allow_exec: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run scenarios, or all below a folder as a test suite
    Run(run::Args),
    /// Measure what each step of a scenario costs, for runs with declared costs
    Calibrate(calibrate::Args),
    /// Validate a scenario, and print its points and the memory that they need
    Check(check::Args),
    /// List protocols with their parameters, messages and checks, and presets and scenarios
    List(list::Args),
    /// Test whether a protocol can be told apart from its ideal functionality
    Distinguish(distinguish::Args),
    /// Search for an adversary that breaks an invariant
    Explore(explore::Args),
    /// Turn saved results into a page of plots and tables, or into one figure or table
    Report(Box<report::Args>),
    /// Repeat saved runs exactly, from their recorded compute times
    Replay(replay::Args),
    /// Join the shards of a run
    Merge(merge::Args),
    /// Print a Slurm array job that runs scenarios in shards
    Slurm(slurm::Args),
    /// Make keys and a roster, for parties that run as processes of their own
    Roster(roster::Args),
    /// Run one party of a roster, over QUIC
    Party(party::Args),
    /// Create a commented scenario, or a crate with a protocol of its own
    New(new::Args),
    /// Print the JSON Schema of scenario files, for editors
    Schema,
    /// Print a completion script for a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

/// Runs the `uclab` command line with the protocols in `registry`.
///
/// The exit status is 0 if everything ran and every expectation held, 1 if one failed, 2 for bad
/// input, and 3 for a bug.
pub fn main(mut registry: Registry) -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.verbose);
    let runs_nothing = matches!(cli.command, Command::Check(_) | Command::Merge(_));
    registry.allows_programs = cli.allow_exec || runs_nothing;
    let out = &mut Printable(io::BufWriter::new(io::stdout()));
    let command = || {
        Instructions::allowed().map_err(|cause| BadInput::new(cause, "change it, or unset it"))?;
        let verdict = match &cli.command {
            Command::Run(args) => run::execute(args, &registry, out),
            Command::Calibrate(args) => calibrate::execute(args, &registry, out),
            Command::Check(args) => check::execute(args, &registry, out),
            Command::List(args) => list::execute(args, &registry, out),
            Command::Distinguish(args) => distinguish::execute(args, &registry, out),
            Command::Explore(args) => explore::execute(args, &registry, out),
            Command::Report(args) => report::execute(args, out),
            Command::Replay(args) => replay::execute(args, &registry, out),
            Command::Merge(args) => merge::execute(args, &registry, out),
            Command::Slurm(args) => slurm::execute(args, &registry, out),
            Command::Roster(args) => roster::execute(args, out),
            Command::Party(args) => party::execute(args, &registry),
            Command::New(args) => new::execute(args, &registry, out),
            Command::Schema => Ok(json::write(&schema(&registry), out).map(|()| Completion::Held)?),
            Command::Completions { shell } => {
                // The generator panics if its writer fails.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "uclab", &mut script);
                Ok(out.write_all(&script).map(|()| Completion::Held)?)
            }
        }?;
        out.flush()?;
        Ok(verdict)
    };
    let (status, complaint) = match catch_unwind(AssertUnwindSafe(command)) {
        Ok(Ok(Completion::Held)) => return ExitCode::SUCCESS,
        Ok(Ok(Completion::Failed)) => return FAILED.into(),
        Ok(Err(Error::Output(error))) if error.kind() == io::ErrorKind::BrokenPipe => {
            return BAD_INPUT.into();
        }
        Ok(Err(Error::Input(error))) => (BAD_INPUT, error.render()),
        Ok(Err(error @ (Error::Output(_) | Error::Saving { .. }))) => {
            (BAD_INPUT, printable(&format!("error: {error}")))
        }
        Ok(Err(Error::Bug(overflow @ Bug::TimeOverflow))) => {
            let help = "raise network.bandwidth, or lower the delays, sizes or counts";
            (BAD_INPUT, BadInput::new(overflow, help).render())
        }
        Ok(Err(Error::Bug(endless @ Bug::TimeStandsStill))) => {
            let help = "give the links a delay or computation a cost, or use workload.rate";
            (BAD_INPUT, BadInput::new(endless, help).render())
        }
        Ok(Err(Error::Bug(Bug::Program(failure)))) => (BAD_INPUT, describe_program(&failure)),
        Ok(Err(error @ Error::Bug(_))) => (BUG, printable(&format!("error: {error}"))),
        Err(_) => (BUG, "error: this is a bug in uclab or in the protocol's code".to_owned()),
    };
    eprintln!("{}", complaint.trim_end());
    status.into()
}

fn start_logging(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => LevelFilter::INFO,
        2 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    // Lines carry virtual time instead of the wall clock's. A caller's own subscriber wins.
    let format = tracing_subscriber::fmt().without_time().with_target(false);
    let _ = format.with_max_level(level).with_writer(io::stderr).try_init();
}
