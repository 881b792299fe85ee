use std::io;
use std::path::PathBuf;
use std::time::Duration;

use uclab_runtime::live::Role;
use uclab_runtime::registry::{Kind, Registry, parse_duration};

use super::Completion;
use crate::error::{BadInput, Error};
use crate::live::{Ending, Roster, play};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The members' addresses and public keys, from `uclab roster`
    #[arg(long, value_name = "FILE")]
    roster: PathBuf,
    /// A server's number, `client`, `client-2` and so on, or `dealer`
    #[arg(long)]
    id: Role,
    /// Its secret key [default: keys/ID.key beside the roster]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Where it keeps what it needs after a restart [default: state/ beside the roster]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// How long to wait for a coordinator
    #[arg(long, value_name = "TIME", default_value = "10min", value_parser = time)]
    wait: Duration,
    /// End as soon as standard input does
    #[arg(long, hide = true)]
    until_eof: bool,
}

fn time(text: &str) -> Result<Duration, String> {
    parse_duration(&text.into()).ok_or_else(|| format!("give {}", Kind::Duration))
}

pub(crate) fn execute(args: &Args, registry: &Registry) -> Result<Completion, Error> {
    if args.id == Role::Coordinator {
        return Err(BadInput::new(
            "the coordinator is no party",
            "it is `uclab run FILE --roster FILE`",
        )
        .into());
    }
    if args.until_eof {
        std::thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            std::process::exit(1)
        });
    }
    let roster = Roster::read(&args.roster)?;
    let state = args.state.clone().unwrap_or_else(|| roster.folder().join("state"));
    Ok(match play(roster, args.id, args.key.as_deref(), &state, args.wait, registry)? {
        Ending::Dismissed => Completion::Held,
        Ending::GaveUp(why) => {
            Completion::of([&format!("party {} ends with a timeout: {why}", args.id)])
        }
    })
}
