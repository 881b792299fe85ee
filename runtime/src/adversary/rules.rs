use std::rc::Rc;

use rand_core::{Rng as _, SeedableRng};
use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use super::Packet;
use crate::codec::Mutation;
use crate::registry::Spec;
use crate::{PartyId, Rng};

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
}

/// An action on some of what corrupt parties send. A missing selector matches everything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// The sender.
    pub from: Option<PartyId>,
    /// The receiver: a party, or an ideal functionality by its name.
    pub to: Option<String>,
    /// The message's name.
    pub message: Option<String>,
    /// The phase's name.
    pub phase: Option<String>,
    /// Which of the otherwise selected messages, counted from 1 per sender and receiver.
    pub nth: Option<u64>,
    /// What to do.
    pub action: Action,
}

impl Rule {
    /// A rule for all messages.
    pub fn new(action: Action) -> Self {
        Self { from: None, to: None, message: None, phase: None, nth: None, action }
    }

    /// Narrows it to messages called `name`.
    #[must_use]
    pub fn on(self, name: &str) -> Self {
        Self { message: Some(name.to_owned()), ..self }
    }

    fn covers(&self, from: PartyId, phase: &str) -> bool {
        self.from.is_none_or(|own| own == from) && self.phase.as_ref().is_none_or(|p| p == phase)
    }

    fn selects(&self, packet: &Packet, receiver: &str, phase: &str) -> bool {
        self.covers(packet.from, phase)
            && self.message.as_ref().is_none_or(|name| name == packet.name)
            && match &self.to {
                Some(to) => to == receiver,
                None => self.action != Action::Equivocate || is_second_receiver(packet),
            }
    }
}

fn is_second_receiver(packet: &Packet) -> bool {
    let mut others = packet.session.members.iter().filter(|&&member| member != packet.from);
    others.position(|&member| member == packet.to).is_some_and(|position| position % 2 == 1)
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
    selected: FxHashMap<(usize, Link), u64>,
    previous: FxHashMap<(Link, &'static str), Rc<Vec<u8>>>,
    rng_key: [u8; 32],
}

impl Rules {
    pub(crate) fn new(rules: Vec<Rule>, rng_key: [u8; 32]) -> Self {
        let (selected, previous) = Default::default();
        Self { firings: vec![0; rules.len()], rules, selected, previous, rng_key }
    }

    /// Whether `party` needs a twin in `phase`.
    pub(crate) fn equivocates(&self, party: PartyId, phase: &str) -> bool {
        self.rules.iter().any(|rule| rule.action == Action::Equivocate && rule.covers(party, phase))
    }

    /// Applies the rules in order. A rule has fired only if it made a difference.
    pub(crate) fn apply(
        &mut self,
        packet: &mut Packet,
        to: &str,
        phase: &str,
        spec: &Spec,
    ) -> Fate {
        let link = (packet.from, packet.to, packet.from_twin);
        let mut fate = Fate { copies: 1, delay: 0, crash: false };
        let remembers = self.rules.iter().any(|rule| rule.action == Action::Replay);
        let previous = remembers
            .then(|| self.previous.insert((link, packet.name), packet.payload.clone()))
            .flatten();
        // Of an equivocator's two copies, exactly one speaks. Other rules see only that one.
        let equivocations = (0..self.rules.len()).filter(|&index| {
            self.rules[index].action == Action::Equivocate && self.hits(index, packet, to, phase)
        });
        let equivocations: Vec<usize> = equivocations.collect();
        if equivocations.is_empty() == packet.from_twin {
            return Fate { copies: 0, ..fate };
        }
        equivocations.into_iter().for_each(|index| self.firings[index] += 1);
        packet.from_twin = false;

        for index in 0..self.rules.len() {
            if self.rules[index].action == Action::Equivocate
                || !self.hits(index, packet, to, phase)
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
                Action::Truncate => Rc::make_mut(&mut packet.payload).truncate(before.0.len() / 2),
                Action::Garbage => rng.fill_bytes(&mut Rc::make_mut(&mut packet.payload)[..]),
                Action::Tamper { field, with } => tamper(packet, spec, field, *with, &mut rng),
                Action::Equivocate => {}
            }
            if before != (packet.payload.clone(), fate.copies, fate.delay) {
                tracing::info!(rule = index + 1, name = packet.name, to, "rule fired");
                self.firings[index] += 1;
            }
            if fate.copies == 0 {
                break;
            }
        }
        fate
    }

    fn hits(&mut self, index: usize, packet: &Packet, to: &str, phase: &str) -> bool {
        let rule = &self.rules[index];
        rule.selects(packet, to, phase) && {
            let link = (packet.from, packet.to, packet.from_twin);
            let count = self.selected.entry((index, link)).or_default();
            *count += 1;
            rule.nth.is_none_or(|nth| nth == *count)
        }
    }

    /// A function of the rule and the packet, so that timing does not change the draws.
    fn rng(&self, index: usize, packet: &Packet) -> Rng {
        let place = [index as u64, packet.from.code(), packet.to.code()].map(u64::to_le_bytes);
        let mut hasher = blake3::Hasher::new_keyed(&self.rng_key);
        hasher.update(place.as_flattened()).update(&packet.session.id).update(&packet.payload);
        Rng::from_seed(hasher.finalize().into())
    }
}

fn tamper(packet: &mut Packet, spec: &Spec, field: &str, with: Mutation, rng: &mut Rng) {
    let message = spec.messages().iter().find(|message| message.name == packet.name);
    if let Some((range, leaf)) = message.and_then(|m| m.shape.locate(field, &packet.payload))
        && leaf.mutations.contains(&with)
    {
        (leaf.mutate)(&mut Rc::make_mut(&mut packet.payload)[range], with, rng);
    }
}
