//! The servers that a client has learnt to avoid.

use std::collections::{BTreeMap, BTreeSet};

use uclab_netsim::Nanos;

use crate::abort::Abort;
use crate::party::PartyId;
use crate::readers::contact::Contact;
use crate::rng::{Rng, below};

#[derive(Clone, Copy)]
struct Suspicion {
    /// When it was last raised. An attempt from before says nothing in the server's favour.
    since: Nanos,
    /// When the next probe is allowed.
    until: Nanos,
}

/// Those of one client, or of all that share them. A suspicion lasts until an attempt with that
/// server succeeds. After a pause, one attempt at a time may try that, as a probe.
#[derive(Default)]
pub(super) struct Suspicions {
    suspected: BTreeMap<PartyId, Suspicion>,
    /// For each server, those with whom it was found in conflict. That is proof against one of the
    /// two, and no suspicion, so it does not expire.
    conflicts: BTreeMap<PartyId, BTreeSet<PartyId>>,
}

impl Suspicions {
    /// Until when `server` is avoided, if it is `now`.
    pub(super) fn avoided_until(&self, server: PartyId, now: Nanos) -> Option<Nanos> {
        self.suspected.get(&server).map(|own| own.until).filter(|&until| until > now)
    }

    /// Those with whom `server` is in conflict.
    pub(super) fn opponents(&self, server: PartyId) -> impl Iterator<Item = &PartyId> {
        self.conflicts.get(&server).into_iter().flatten()
    }

    /// An attempt with `signers` has started, and will have ended before `end`. It is the probe of
    /// any that are suspected.
    pub(super) fn note_attempt(&mut self, signers: &[PartyId], end: Nanos) {
        for signer in signers {
            if let Some(suspicion) = self.suspected.get_mut(signer) {
                suspicion.until = suspicion.until.max(end);
            }
        }
    }

    /// `signers` have done their part in an attempt that began at `start`.
    pub(super) fn clear(&mut self, signers: &[PartyId], start: Nanos) {
        self.suspected.retain(|server, own| own.since > start || !signers.contains(server));
    }

    pub(super) fn raise(&mut self, servers: &[PartyId], since: Nanos, until: Nanos) {
        self.suspected.extend(servers.iter().map(|&server| (server, Suspicion { since, until })));
    }

    /// Keeps the conflicts that an attempt's `abort` has found, and returns whom to suspect. That is
    /// the first of these groups that is not empty: those whom the abort names, those that the
    /// request never reached, those that held it up while others did not, those for whom most
    /// waited, those that were suspected already, and any one.
    pub(super) fn explain(
        &mut self,
        abort: &Abort,
        contact: &Contact,
        rng: &mut Rng,
    ) -> Vec<PartyId> {
        for &[one, other] in &abort.conflicts {
            self.conflicts.entry(one).or_default().insert(other);
            self.conflicts.entry(other).or_default().insert(one);
        }
        let named = [&abort.culprits[..], &abort.silent].concat();
        if named.is_empty() && !abort.conflicts.is_empty() {
            return Vec::new();
        }
        let signers = &contact.signers;
        let groups = [
            named,
            contact.unreached(),
            if contact.has_heard_any() { contact.holding_up() } else { Vec::new() },
            contact.most_awaited(),
            signers.iter().copied().filter(|own| self.suspected.contains_key(own)).collect(),
            vec![signers[below(rng, signers.len())]],
        ];
        groups.into_iter().find(|group| !group.is_empty()).unwrap_or_default()
    }
}
