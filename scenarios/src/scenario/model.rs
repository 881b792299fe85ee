//! `network.model`, and the keys of the links that it takes.

use uclab_netsim::{Access, LinkLimits, Nanos, Topology};

use super::conflicts::{Feature, Features};
use super::keys::{Keys, choice};
use super::units;
use crate::error::BadInput;

pub(super) const MODEL: &str = "network.model";
pub(super) const MODELS: &[&str] = &["flow", "quic", "live"];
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
    pub(super) fn resolve(
        keys: &mut Keys,
        bandwidth: &str,
        topology: &Topology,
        features: &mut Features,
    ) -> Result<Self, BadInput> {
        let name = keys.read_or(MODEL, "flow", choice(MODELS))?;
        let mut access = Access::default();
        access.bandwidth = keys.read_or("network.bandwidth", bandwidth, units::bandwidth)?;
        access.jitter = keys.read_or("network.jitter", "0ms", units::duration)?;
        access.loss = keys.read("network.loss", units::share(0.5))?.unwrap_or(0.0);
        let window = keys.read_or("network.window", "unlimited", units::window)?;
        if name != "flow" {
            keys.set("network.queue", "100ms").set("network.connections", "warm");
        }
        access.queue = keys.read("network.queue", units::duration)?.unwrap_or(0);
        let warm = keys.read("network.connections", choice(CONNECTIONS))? != Some("cold");
        features.note(keys, Feature::FlowModel, MODEL, name == "flow");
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
        let window = if window == 0 { uclab_quic::DEFAULT_WINDOW } else { window };
        let packets = Packets { access, window, warm };
        packets.admit(keys, name, topology)?;
        Ok(if name == "live" { Self::Live(packets) } else { Self::Quic(packets) })
    }
}

impl Packets {
    fn admit(&self, keys: &Keys, model: &str, topology: &Topology) -> Result<(), BadInput> {
        let Access { bandwidth, jitter, queue, .. } = self.access;
        let (hosts, most) =
            (topology.hosts(), if model == "live" { MOST_PROCESSES } else { MOST_QUIC_HOSTS });
        let farthest = topology.longest_round_trip();
        let limits = [
            (hosts > most, MODEL, format!("{hosts} parties: its limit is {most}")),
            (farthest > LONGEST_DELAY, "network.rtt", "a round trip above 10 s".into()),
            (jitter > LONGEST_DELAY, "network.jitter", "jitter above 10 s".into()),
            (queue > LONGEST_DELAY, "network.queue", "a queue above 10 s".into()),
            (
                (1..LOWEST_BANDWIDTH).contains(&bandwidth),
                "network.bandwidth",
                "less than 64 kbit/s".into(),
            ),
            (self.window < SMALLEST_WINDOW, "network.window", "a window below 4 KiB".into()),
        ];
        limits.into_iter().find(|(exceeded, ..)| *exceeded).map_or(Ok(()), |(_, key, what)| {
            Err(keys.error(
                key,
                format!("the {model} model cannot handle {what}"),
                r#"model = "flow" can"#,
            ))
        })
    }
}
