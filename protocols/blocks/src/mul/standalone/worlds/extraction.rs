//! A corrupt party's factors, from the packets of a multiplication.

use std::collections::BTreeMap;

use blstrs::Scalar;
use uclab_primitives::{batched, gilboa};
use uclab_runtime::adversary::Packet;
use uclab_runtime::{Message, PartyId};

use crate::mul::batch::Adjustment;
use crate::mul::dkls18::{self, MulReply};
use crate::mul::dkls19::{self, BatchReply};
use crate::mul::standalone::claims::{ALICE, BOB};
use crate::ot::extraction::{Extracted, extract};

/// The multipliers that have a simulator.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Dkls18,
    Dkls19,
}

/// One multiplication, as the simulator has seen it.
pub(super) struct Seen<'a> {
    /// Those of the whole run.
    pub(super) packets: &'a [Packet],
    pub(super) path: String,
    pub(super) products: usize,
    pub(super) as_paper: bool,
}

/// Alice may cheat in a few transfers, and pass where Bob has not chosen them. They have no effect then.
fn most_common(values: &[Scalar]) -> Option<Scalar> {
    let mut counts: BTreeMap<Scalar, usize> = BTreeMap::new();
    values.iter().for_each(|value| *counts.entry(*value).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(value, _)| value)
}

impl Seen<'_> {
    /// `None` if a message is missing, in which case the honest party has no output either.
    pub(super) fn factors_of(&self, party: PartyId, kind: Kind) -> Option<Vec<Scalar>> {
        match kind {
            Kind::Dkls18 => (0..self.products).map(|k| self.under_dkls18(party, k)).collect(),
            Kind::Dkls19 => self.under_dkls19(party),
        }
    }

    fn first<M: Message>(&self, from: PartyId, path: &str) -> Option<M> {
        let is_meant = |packet: &&Packet| packet.header().from == from && packet.path() == path;
        self.packets.iter().filter(is_meant).find_map(Packet::read)
    }

    fn under_dkls18(&self, party: PartyId, product: usize) -> Option<Scalar> {
        let path = match product {
            0 => self.path.clone(),
            _ => format!("{}/{product}", self.path),
        };
        let gadget = gilboa::Gadget::new(dkls18::transfers(self.as_paper));
        let ot = extract(self.packets, 0, &format!("{path}/ot"), gadget.choice_bytes())?;
        if party == BOB {
            return Some(gadget.decode(&ot.choices));
        }
        let reply: MulReply<Scalar> = self.first(ALICE, &path)?;
        let corrections =
            Vec::from_iter(reply.corrections.iter().map(|pair| pair.map(|own| own.0)));
        most_common(&gilboa::offered(&ot.rows, ot.delta, &corrections))
    }

    fn under_dkls19(&self, party: PartyId) -> Option<Vec<Scalar>> {
        let (count, gadget) = dkls19::parameters::<Scalar>(self.as_paper);
        let choice_bytes = self.products * gadget.transfers() / 8;
        let extension = |k| extract(self.packets, k, &format!("{}/{k}", self.path), choice_bytes);
        let extensions: Vec<Extracted> = (0..count).map(extension).collect::<Option<_>>()?;
        let choices = extensions[0].choices.clone();
        let (rows, deltas): (Vec<_>, Vec<_>) =
            extensions.into_iter().map(|ot| (ot.rows, ot.delta)).unzip();

        let reply = self.first::<BatchReply<Scalar>>(ALICE, &self.path)?.into_reply();
        let pads = if party == BOB {
            // His pads depend on his choices and the reply alone, so her rows serve as well as his.
            gadget.bob(&rows, &choices, &reply)?.0.pads
        } else {
            let offered = batched::offered(&rows, &deltas, &reply.corrections);
            offered.chunks(gadget.transfers()).map(most_common).collect::<Option<_>>()?
        };
        let Adjustment::<Scalar> { gamma } = self.first(party, &self.path)?;
        Some(pads.iter().zip(gamma).map(|(pad, gamma)| pad + gamma.0).collect())
    }
}
