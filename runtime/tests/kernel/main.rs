//! The runtime, through small protocols of the tests' own.

mod adversary;
mod codec;
mod concurrency;
mod imports;
mod properties;
mod rules;
mod sessions;
mod timing;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use uclab_netsim::{LinkLimits, Topology};
use uclab_runtime::registry::Spec;
use uclab_runtime::sim::Simulation;
use uclab_runtime::{Bytes, Check, Message, PartyId};

const A: PartyId = PartyId::server(1);
const B: PartyId = PartyId::server(2);
const C: PartyId = PartyId::server(3);
const ALL: &[PartyId] = &[A, B, C];
/// The one-way delay.
const HOP: u64 = 1_000_000;
const IS_EVEN: Check = Check::new("is-even", "");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Note {
    number: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Parcel {
    label: Bytes,
    spare: Option<u16>,
    notes: Vec<Note>,
    digest: [u8; 4],
}

impl Message for Note {
    const NAME: &'static str = "note";
}

impl Message for Parcel {
    const NAME: &'static str = "parcel";
}

fn note(number: u64) -> Note {
    Note { number }
}

fn simulation() -> Simulation<'static> {
    static SPEC: LazyLock<Spec> = LazyLock::new(|| {
        Spec::new("test", "").message::<Note>().message::<Parcel>().check(&IS_EVEN)
    });
    Simulation::new(&SPEC, ALL).network(Topology::uniform(3, 2 * HOP), LinkLimits::default())
}
