//! What a client can tell about the signers of one attempt.

use std::collections::{BTreeMap, BTreeSet};

use crate::party::PartyId;

pub(crate) struct Contact {
    pub(crate) signers: Vec<PartyId>,
    pub(crate) has_client: bool,
    /// Whether the signers have been asked. A client may give an attempt up before that.
    pub(crate) has_asked: bool,
    /// Those that have had the client's request, or have been heard by another signer.
    pub(super) reached: BTreeSet<PartyId>,
    /// Those that have answered the client's last message to them. Without a client, those that
    /// have ended.
    answered: BTreeSet<PartyId>,
    /// Those that have said that they are held up, each with the signers that it waits for.
    waiting: BTreeMap<PartyId, Vec<PartyId>>,
}

impl Contact {
    pub(crate) fn new(signers: Vec<PartyId>, has_client: bool) -> Self {
        Self {
            signers,
            has_client,
            has_asked: !has_client,
            reached: BTreeSet::new(),
            answered: BTreeSet::new(),
            waiting: BTreeMap::new(),
        }
    }

    pub(super) fn note_question(&mut self, signer: PartyId) {
        self.has_asked = true;
        self.answered.remove(&signer);
    }

    pub(crate) fn note_answer(&mut self, signer: PartyId) {
        self.answered.insert(signer);
        self.waiting.remove(&signer);
    }

    pub(super) fn note_waiting(&mut self, signer: PartyId, servers: &[u16]) {
        let is_awaited = |other: &&PartyId| {
            **other != signer && other.number().is_some_and(|number| servers.contains(&number))
        };
        self.waiting.insert(signer, self.signers.iter().filter(is_awaited).copied().collect());
    }

    /// The signers are about to report again, and one that has died since must not seem alive.
    pub(crate) fn forget_reports(&mut self) {
        self.waiting.clear();
    }

    fn signers_that(&self, test: impl Fn(&PartyId) -> bool) -> Vec<PartyId> {
        self.signers.iter().copied().filter(test).collect()
    }

    /// Those that the request has never reached.
    pub(crate) fn unreached(&self) -> Vec<PartyId> {
        self.signers_that(|signer| !self.reached.contains(signer))
    }

    /// Whether any signer has shown a sign of life.
    pub(crate) fn has_heard_any(&self) -> bool {
        !self.answered.is_empty() || !self.waiting.is_empty()
    }

    fn waiting_for(&self, signer: PartyId) -> Vec<PartyId> {
        self.signers_that(|other| self.waiting.get(other).is_some_and(|own| own.contains(&signer)))
    }

    /// Those that hold the attempt up, and are not held up themselves.
    pub(crate) fn holding_up(&self) -> Vec<PartyId> {
        let mut found = BTreeSet::new();
        for signer in self.signers_that(|signer| !self.waiting.contains_key(signer)) {
            let accusers = self.waiting_for(signer);
            if !self.answered.contains(&signer) || !accusers.is_empty() {
                found.insert(signer);
            }
            // Against one that has answered, it is their word against its own, unless most say so.
            let is_majority = accusers.len() > 1 && 2 * accusers.len() >= self.signers.len();
            if self.answered.contains(&signer) && !is_majority {
                found.extend(accusers);
            }
        }
        found.into_iter().collect()
    }

    /// Those for whom the most others wait, unless it is the same for all.
    pub(crate) fn most_awaited(&self) -> Vec<PartyId> {
        let count = |signer: &PartyId| self.waiting_for(*signer).len();
        let most = self.signers.iter().map(count).max();
        let found = self.signers_that(|signer| Some(count(signer)) == most);
        if found.len() < self.signers.len() { found } else { Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding_up(answered: &[u16], waiting: &[(u16, &[u16])]) -> Vec<u16> {
        let mut contact = Contact::new(PartyId::servers(4), true);
        answered.iter().for_each(|&signer| contact.note_answer(PartyId::server(signer)));
        for &(signer, servers) in waiting {
            contact.note_waiting(PartyId::server(signer), servers);
        }
        contact.holding_up().iter().filter_map(|signer| signer.number()).collect()
    }

    #[test]
    fn a_signer_that_is_held_up_is_not_taken_for_the_cause() {
        assert_eq!(holding_up(&[], &[(1, &[4]), (2, &[1, 4]), (3, &[1])]), [4]);
        assert_eq!(holding_up(&[4], &[(1, &[4]), (2, &[4]), (3, &[4])]), [4]);
    }

    #[test]
    fn one_that_alone_accuses_a_signer_who_has_answered_is_suspected_too() {
        assert_eq!(holding_up(&[1, 2, 3], &[(4, &[1, 9])]), [1, 4]);
    }
}
