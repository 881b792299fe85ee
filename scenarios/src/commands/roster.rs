use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use uclab_runtime::PartyId;
use uclab_runtime::live::Role;

use super::Completion;
use crate::error::{BadInput, Error};
use crate::live::Roster;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder for roster.toml and keys/
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The number of servers. There is a coordinator too
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=256))]
    servers: u16,
    /// The number of clients, as in `workload.clients`
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    clients: u16,
    /// Add a trusted dealer
    #[arg(long)]
    dealer: bool,
    /// The first of the consecutive UDP ports on loopback
    #[arg(long, default_value_t = 7400, value_parser = clap::value_parser!(u16).range(1..=65_000))]
    port: u16,
    /// Put a member elsewhere, as in --address 2=192.0.2.7:7400
    #[arg(long = "address", value_name = "ID=HOST:PORT", value_parser = placement)]
    placements: Vec<(Role, SocketAddr)>,
}

fn placement(text: &str) -> Result<(Role, SocketAddr), String> {
    let (role, address) = text.split_once('=').ok_or("give ID=HOST:PORT")?;
    let address = address.to_socket_addrs().map_err(|error| error.to_string())?.next();
    Ok((role.parse()?, address.ok_or("the host has no address")?))
}

pub(crate) fn execute(args: &Args, out: &mut dyn Write) -> Result<Completion, Error> {
    let parties = PartyId::servers(args.servers)
        .into_iter()
        .chain(PartyId::clients(args.clients))
        .map(Role::Party);
    let roles =
        [Role::Coordinator].into_iter().chain(parties).chain(args.dealer.then_some(Role::Dealer));
    let mut members =
        Vec::from_iter(roles.zip((args.port..).map(|port| (Ipv4Addr::LOCALHOST, port).into())));
    for &(role, address) in &args.placements {
        let unknown = || {
            BadInput::new(
                format!("there is no member {role}"),
                "raise --servers or --clients, or add --dealer",
            )
        };
        members.iter_mut().find(|(own, _)| *own == role).ok_or_else(unknown)?.1 = address;
    }
    let roster = Roster::create(&args.folder, &members)?;
    let path = roster.path.display();
    writeln!(
        out,
        "Wrote {path}, and one secret key per member under keys/. Start each party with"
    )?;
    writeln!(out, "  uclab party --roster {path} --id ID\nand then the coordinator with")?;
    writeln!(out, "  uclab run FILE --roster {path}")?;
    Ok(Completion::Held)
}
