//! `network.model`, and the keys of the links that it takes.

use uclab_netsim::{Access, LinkLimits, Nanos, Protocol, Topology};

use super::conflicts::{Feature, Features};
use super::keys::{Keys, choice, flag};
use super::{hosts, units};
use crate::error::BadInput;

pub(super) const MODEL: &str = "network.model";
pub(super) const MODELS: &[&str] = &["paced", "flow", "quic", "live"];
pub(super) const TRANSPORTS: &[&str] = &["quic", "tcp"];
pub(super) const CONNECTIONS: &[&str] = &["warm", "cold"];

const DEFAULT_QUEUE: Nanos = 100_000_000;
/// Every pair shakes hands for real, and every packet is encrypted.
const MOST_QUIC_HOSTS: usize = 129;
const MOST_PROCESSES: usize = 33;
/// Beyond these, QUIC's timers give up on a packet long before it can arrive.
const LONGEST_DELAY: Nanos = 10_000_000_000;
const LOWEST_BANDWIDTH: u64 = 64_000;
const SMALLEST_WINDOW: u64 = 4096;

#[derive(Clone, Copy)]
pub(crate) enum Model {
    Flow(LinkLimits),
    Paced(Packets, Protocol),
    Quic(Packets),
    Live(Packets),
}

#[derive(Clone, Copy)]
pub(crate) struct Packets {
    pub(crate) access: Access,
    pub(crate) window: u64,
    pub(crate) warm: bool,
}

impl Model {
    pub(super) fn read_name(keys: &mut Keys) -> Result<&'static str, BadInput> {
        keys.read_or(MODEL, MODELS[0], choice(MODELS))
    }

    pub(super) fn resolve(
        keys: &mut Keys,
        bandwidth: &str,
        topology: &Topology,
        features: &mut Features,
    ) -> Result<Self, BadInput> {
        let name = Self::read_name(keys)?;
        let mut access = Access::default();
        access.bandwidth = keys.read_or("network.bandwidth", bandwidth, units::bandwidth)?;
        access.jitter = keys.read_or("network.jitter", "0ms", units::duration)?;
        access.loss = keys.read("network.loss", units::share(0.5))?.unwrap_or(0.0);
        let window = keys.read_or("network.window", "unlimited", units::window)?;
        let protocol = read_transport(keys, name)?;
        if name != "flow" {
            keys.set("network.queue", "100ms").set("network.connections", "warm");
        }
        access.queue = keys.read("network.queue", units::duration)?.unwrap_or(0);
        let warm = keys.read("network.connections", choice(CONNECTIONS))? != Some("cold");
        features.note(keys, Feature::FlowModel, MODEL, name == "flow");
        features.note(keys, Feature::PacedModel, MODEL, name == "paced");
        features.note(keys, Feature::Live, MODEL, name == "live");
        features.note(keys, Feature::Loss, "network.loss", access.loss > 0.0);
        features.note(keys, Feature::ColdConnections, "network.connections", !warm);
        if name == "flow" {
            if access.queue != DEFAULT_QUEUE {
                keys.ignore("network.queue", "the flow model has no packets that could queue");
            }
            let limits = LinkLimits::default().with_bandwidth(access.bandwidth);
            return Ok(Self::Flow(limits.with_window(window).with_jitter(access.jitter)));
        }
        // A real transport has no unlimited window, so that stands for its own default.
        let window = if window == 0 { protocol.default_window() } else { window };
        let packets = Packets { access, window, warm };
        packets.admit(keys, name, topology)?;
        Ok(match name {
            "paced" => Self::Paced(packets, protocol),
            "quic" => Self::Quic(packets),
            _ => Self::Live(packets),
        })
    }

    pub(crate) fn limits(&self) -> LinkLimits {
        match *self {
            Self::Flow(limits) => limits,
            Self::Paced(packets, _) | Self::Quic(packets) | Self::Live(packets) => {
                LinkLimits::default()
                    .with_bandwidth(packets.access.bandwidth)
                    .with_window(packets.window)
            }
        }
    }
}

fn read_transport(keys: &mut Keys, model: &str) -> Result<Protocol, BadInput> {
    const TRANSPORT: &str = "network.transport";
    const NAGLE: &str = "network.nagle";
    if model == "paced" {
        keys.set(TRANSPORT, TRANSPORTS[0]);
    }
    let wants_tcp = keys.read(TRANSPORT, choice(TRANSPORTS))? == Some("tcp");
    if wants_tcp && model != "paced" {
        keys.ignore(TRANSPORT, "only the paced model has TCP");
    }
    let nagle = keys.read(NAGLE, flag)?.unwrap_or(false);
    if wants_tcp && model == "paced" {
        return Ok(Protocol::Tcp { nagle });
    }
    if nagle {
        keys.ignore(NAGLE, r#"it is for the paced model with transport = "tcp""#);
    }
    Ok(Protocol::Quic)
}

impl Packets {
    fn admit(&self, keys: &Keys, model: &str, topology: &Topology) -> Result<(), BadInput> {
        let Access { bandwidth, jitter, queue, .. } = self.access;
        let (hosts, most) =
            (topology.hosts(), if model == "live" { MOST_PROCESSES } else { MOST_QUIC_HOSTS });
        // A key of a host may be the one at fault.
        let blame = |common: &str, is_at_fault: bool, names: &[&str]| {
            let own = names.iter().flat_map(|name| hosts::keys_named(keys, name)).next();
            own.filter(|_| !is_at_fault).unwrap_or(common.to_owned())
        };
        let is_slow = |rate: u64| (1..LOWEST_BANDWIDTH).contains(&rate);
        let is_far =
            topology.round_trips().1.iter().flatten().any(|&round_trip| round_trip > LONGEST_DELAY);
        let of_real_quic = [
            (hosts > most, MODEL.to_owned(), format!("{hosts} parties: its limit is {most}")),
            (
                topology.longest_round_trip() > LONGEST_DELAY,
                blame("network.rtt", is_far, &["delay"]),
                "a round trip above 10 s".into(),
            ),
            (jitter > LONGEST_DELAY, "network.jitter".into(), "jitter above 10 s".into()),
            (queue > LONGEST_DELAY, "network.queue".into(), "a queue above 10 s".into()),
            (
                topology.lowest_rate(bandwidth).is_some_and(is_slow),
                blame("network.bandwidth", is_slow(bandwidth), &["up", "down"]),
                "less than 64 kbit/s".into(),
            ),
        ];
        let of_packets =
            (self.window < SMALLEST_WINDOW, "network.window".into(), "a window below 4 KiB".into());
        let mut limits = of_real_quic.into_iter().filter(|_| model != "paced").chain([of_packets]);
        limits.find(|(exceeded, ..)| *exceeded).map_or(Ok(()), |(_, key, what)| {
            Err(keys.error(
                &key,
                format!("the {model} model cannot handle {what}"),
                r#"model = "flow" can"#,
            ))
        })
    }
}
