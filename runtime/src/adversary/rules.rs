use std::ops::RangeInclusive;
use std::rc::Rc;

use rand_core::{Rng as _, SeedableRng};
use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use crate::codec::atom::Mutation;
use crate::codec::shape::Shape;
use crate::packet::Packet;
use crate::party::PartyId;
use crate::rng::Rng;
use crate::session::PhaseLabel;

/// What a rule does to the messages that it selects.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Does not send it.
    Drop,
    /// Sends it later. Other messages may overtake it.
    Delay(Nanos),
    /// Sends it once more.
    Duplicate,
    /// Sends the previous message of that name on that link instead, if there is one.
    Replay,
    /// Sends its first half.
    Truncate,
    /// Sends as many random bytes.
    Garbage,
    /// Stops the sender for good, before the message leaves.
    Crash,
    /// Takes it from a second honest copy of the sender, which has other randomness. Without a
    /// `to` selector, that copy talks to every second of the other members.
    Equivocate,
    /// Changes the first value at a dotted path of field names.
    Tamper {
        /// The path.
        field: String,
        /// The change.
        with: Mutation,
    },
    /// Changes one byte, if it is there.
    TamperByte {
        /// The dotted path of the field that has the byte. Without one, it is a byte of the message.
        field: Option<String>,
        /// The byte's position, from 0.
        offset: usize,
        /// The change: one more, zero, or a random byte.
        with: Mutation,
    },
}

/// An action on some of what corrupt parties send. A missing selector matches everything.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    /// The sender.
    pub from: Option<PartyId>,
    /// The receiver: a party, or an ideal functionality by its name.
    pub to: Option<String>,
    /// The message's name.
    pub message: Option<String>,
    /// The name of the phases, or one of them, such as `sign/3`.
    pub phase: Option<String>,
    /// The time from which on. It counts from the start of the message's phase if the rule has a
    /// `phase`, and otherwise from that of the workload, or else of the run.
    pub after: Option<Nanos>,
    /// The time until which, counted likewise.
    pub before: Option<Nanos>,
    /// The chance that it selects a message.
    pub probability: Option<f64>,
    /// Which of the otherwise selected messages, counted from 1 per sender and receiver.
    pub nth: Option<RangeInclusive<u64>>,
    /// What to do.
    pub action: Action,
}

impl Rule {
    /// A rule for all messages.
    pub fn new(action: Action) -> Self {
        Self {
            from: None,
            to: None,
            message: None,
            phase: None,
            after: None,
            before: None,
            probability: None,
            nth: None,
            action,
        }
    }

    /// Narrows it to messages called `name`.
    #[must_use]
    pub fn on(self, name: &str) -> Self {
        Self { message: Some(name.to_owned()), ..self }
    }

    fn covers(&self, from: PartyId, phase: &PhaseLabel) -> bool {
        self.from.is_none_or(|own| own == from)
            && self.phase.as_ref().is_none_or(|own| phase.is_among(own))
    }

    fn is_due(&self, occasion: &Occasion) -> bool {
        let time = if self.phase.is_some() { occasion.in_phase } else { occasion.in_run };
        self.after.is_none_or(|after| time >= Some(after))
            && self.before.is_none_or(|before| time < Some(before))
    }

    fn selects(&self, packet: &Packet, occasion: &Occasion) -> bool {
        self.covers(packet.from, &occasion.phase)
            && self.is_due(occasion)
            && self.message.as_ref().is_none_or(|name| name == packet.name)
            && match &self.to {
                Some(to) => to == occasion.receiver,
                None => self.action != Action::Equivocate || is_second_receiver(packet),
            }
    }
}

fn is_second_receiver(packet: &Packet) -> bool {
    let mut others = packet.session.members.iter().filter(|&&member| member != packet.from);
    others.position(|&member| member == packet.to).is_some_and(|position| position % 2 == 1)
}

/// What rules select a packet by, beside its own fields.
pub(crate) struct Occasion<'a> {
    pub(crate) receiver: &'a str,
    pub(crate) phase: PhaseLabel,
    /// The time since the start of its phase.
    pub(crate) in_phase: Option<Nanos>,
    /// The time since the start of the workload, or else of the run. `None` before that.
    pub(crate) in_run: Option<Nanos>,
    /// The fields of its message.
    pub(crate) shape: Option<&'a Shape>,
}

/// What the rules decided for a packet, beside its bytes.
pub(crate) struct Fate {
    pub(crate) copies: usize,
    pub(crate) delay: Nanos,
    pub(crate) crash: bool,
}

/// (sender, receiver, whether it is the sender's twin)
type Link = (PartyId, PartyId, bool);

/// A scenario's rules, with what they remember during a run.
pub(crate) struct Rules {
    rules: Vec<Rule>,
    pub(crate) firings: Vec<u64>,
    /// Per rule and link, the messages that it has considered, and those that chance has let pass.
    counts: FxHashMap<(usize, Link), [u64; 2]>,
    previous: FxHashMap<(Link, &'static str), Rc<[u8]>>,
    rng_key: [u8; 32],
}

impl Rules {
    pub(crate) fn new(rules: Vec<Rule>, rng_key: [u8; 32]) -> Self {
        Self {
            firings: vec![0; rules.len()],
            rules,
            counts: FxHashMap::default(),
            previous: FxHashMap::default(),
            rng_key,
        }
    }

    /// Whether `party` needs a twin in `phase`.
    pub(crate) fn equivocates(&self, party: PartyId, phase: &PhaseLabel) -> bool {
        self.rules.iter().any(|rule| rule.action == Action::Equivocate && rule.covers(party, phase))
    }

    /// Applies the rules in order. A rule has fired only if it made a difference.
    pub(crate) fn apply(&mut self, packet: &mut Packet, occasion: &Occasion) -> Fate {
        let link = (packet.from, packet.to, packet.from_twin);
        let mut fate = Fate { copies: 1, delay: 0, crash: false };
        let remembers = self.rules.iter().any(|rule| rule.action == Action::Replay);
        let previous = remembers
            .then(|| self.previous.insert((link, packet.name), packet.payload.clone()))
            .flatten();
        // Of an equivocator's two copies, exactly one speaks. Other rules see only that one.
        let equivocations = (0..self.rules.len()).filter(|&index| {
            self.rules[index].action == Action::Equivocate && self.hits(index, packet, occasion)
        });
        let equivocations: Vec<usize> = equivocations.collect();
        if equivocations.is_empty() == packet.from_twin {
            return Fate { copies: 0, ..fate };
        }
        equivocations.into_iter().for_each(|index| self.firings[index] += 1);
        packet.from_twin = false;

        for index in 0..self.rules.len() {
            if self.rules[index].action == Action::Equivocate || !self.hits(index, packet, occasion)
            {
                continue;
            }
            let before = (packet.payload.clone(), fate.copies, fate.delay);
            let mut rng = self.rng(index, packet);
            match &self.rules[index].action {
                Action::Drop => fate.copies = 0,
                Action::Crash => (fate.copies, fate.crash) = (0, true),
                Action::Delay(by) => fate.delay = fate.delay.saturating_add(*by),
                Action::Duplicate => fate.copies += 1,
                Action::Replay => packet.payload = previous.clone().unwrap_or(before.0.clone()),
                Action::Truncate => packet.payload = before.0[..before.0.len() / 2].into(),
                Action::Garbage => rng.fill_bytes(Rc::make_mut(&mut packet.payload)),
                Action::Tamper { field, with } => {
                    tamper(packet, occasion.shape, field, *with, &mut rng)
                }
                Action::TamperByte { field, offset, with } => {
                    if let Some(byte) = byte_at(packet, occasion.shape, field.as_deref(), *offset) {
                        *byte = match with {
                            Mutation::Zero => 0,
                            Mutation::Random => rng.next_u32() as u8,
                            _ => byte.wrapping_add(1),
                        };
                    }
                }
                Action::Equivocate => {}
            }
            if before != (packet.payload.clone(), fate.copies, fate.delay) {
                tracing::info!(
                    rule = index + 1,
                    name = packet.name,
                    to = occasion.receiver,
                    "rule fired"
                );
                self.firings[index] += 1;
            }
            if fate.copies == 0 {
                break;
            }
        }
        fate
    }

    fn hits(&mut self, index: usize, packet: &Packet, occasion: &Occasion) -> bool {
        let rule = &self.rules[index];
        if !rule.selects(packet, occasion) {
            return false;
        }
        let link = (packet.from, packet.to, packet.from_twin);
        let [considered, passed] = self.counts.entry((index, link)).or_default();
        *considered += 1;
        if let Some(probability) = rule.probability {
            // Both copies of an equivocator draw the same, so that exactly one of them speaks.
            let place =
                [index as u64, link.0.code(), link.1.code(), *considered].map(u64::to_le_bytes);
            let hash = blake3::keyed_hash(&self.rng_key, place.as_flattened());
            let draw = u64::from_le_bytes(hash.as_bytes().as_chunks().0[0]) >> 11;
            if draw as f64 >= probability * (1u64 << 53) as f64 {
                return false;
            }
        }
        *passed += 1;
        rule.nth.as_ref().is_none_or(|nth| nth.contains(passed))
    }

    /// A function of the rule and the packet, so that timing does not change the draws.
    fn rng(&self, index: usize, packet: &Packet) -> Rng {
        let place = [index as u64, packet.from.code(), packet.to.code()].map(u64::to_le_bytes);
        let mut hasher = blake3::Hasher::new_keyed(&self.rng_key);
        hasher.update(place.as_flattened()).update(&packet.session.id).update(&packet.payload);
        Rng::from_seed(hasher.finalize().into())
    }
}

fn byte_at<'p>(
    packet: &'p mut Packet,
    shape: Option<&Shape>,
    field: Option<&str>,
    offset: usize,
) -> Option<&'p mut u8> {
    let range = match field {
        Some(field) => shape?.locate(field, &packet.payload)?.0,
        None => 0..packet.payload.len(),
    };
    Rc::make_mut(&mut packet.payload)[range].get_mut(offset)
}

fn tamper(packet: &mut Packet, shape: Option<&Shape>, field: &str, with: Mutation, rng: &mut Rng) {
    if let Some((range, leaf)) = shape.and_then(|shape| shape.locate(field, &packet.payload))
        && leaf.mutations.contains(&with)
    {
        (leaf.mutate)(&mut Rc::make_mut(&mut packet.payload)[range], with, rng);
    }
}
