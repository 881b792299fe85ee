//! What F_tsig and DKL+23's Functionality 3.1 have in common: the honest dummy parties, and the
//! rule that a signature needs all of its honest signers, each once per index.

use std::collections::{BTreeMap, BTreeSet};

use blstrs::G2Projective;
use uclab_runtime::PartyId;
use uclab_runtime::uc::{Ending, Endings};

use super::environment::{Input, Output, VERIFIER};
use crate::committee;
use crate::issuance::SignOutcome;
use crate::request::public::Credential;
use crate::request::{Job, SignInput};

#[derive(Default)]
pub(crate) struct Dummies {
    corrupt: Vec<PartyId>,
    with_client: bool,
    order: Option<SignInput>,
    /// Each honest server's indices so far.
    used: BTreeSet<(PartyId, u64)>,
    /// The honest servers that have agreed in this activation, and to what.
    agreed: BTreeMap<PartyId, Job>,
    signed: Option<Credential>,
    endings: Endings<Output>,
}

impl Dummies {
    pub(crate) fn new(corrupt: Vec<PartyId>, with_client: bool) -> Self {
        Self { corrupt, with_client, ..Self::default() }
    }

    pub(crate) fn activate(&mut self, input: &Input) {
        self.order = if let Input::Sign(order) = input { Some(order.clone()) } else { None };
        (self.agreed, self.signed) = Default::default();
    }

    pub(crate) fn is_corrupt(&self, party: PartyId) -> bool {
        self.corrupt.contains(&party)
    }

    /// An honest server takes on `job`. Only a corrupt client can make that differ from the
    /// environment's order, and no index is taken twice.
    pub(crate) fn agree(&mut self, server: PartyId, job: &Job) -> bool {
        let ordered = self.order.as_ref().is_some_and(|order| order.at(server).job() == *job);
        let free = self.with_client && self.is_corrupt(PartyId::CLIENT);
        if (ordered || free)
            && !self.agreed.contains_key(&server)
            && self.used.insert((server, job.index))
        {
            self.agreed.insert(server, job.clone());
        }
        self.agreed.get(&server) == Some(job)
    }

    /// Whether every honest signer of `job` has agreed to it, and it has no signature yet.
    pub(crate) fn may_sign(&self, job: &Job) -> bool {
        let mut signers = committee::parties(&job.signers).into_iter();
        self.signed.is_none()
            && signers.all(|s| self.is_corrupt(s) || self.agreed.get(&s) == Some(job))
    }

    pub(crate) fn record(&mut self, credential: Credential) {
        self.signed = Some(credential);
    }

    /// Ends an honest party in the way that the simulator asks for, as far as that is its due:
    /// the real key, the job that it agreed to, or the one signature on its own messages.
    pub(crate) fn deliver(&mut self, party: PartyId, wanted: &Ending<Output>, key: G2Projective) {
        let own_messages = self.order.as_ref().map(|order| &order.at(party).messages);
        let signed = self.signed.clone().filter(|signed| Some(&signed.messages) == own_messages);
        let ending = wanted.clone().and_then(|wanted| {
            let due = match wanted {
                Output::Key(_) => Some(Output::Key(key)),
                Output::Signed(SignOutcome::Served(job)) => {
                    self.agree(party, &job).then_some(Output::Signed(SignOutcome::Served(job)))
                }
                Output::Signed(SignOutcome::Credential(_)) => {
                    signed.map(SignOutcome::Credential).map(Output::Signed)
                }
                Output::Valid(_) => None,
            };
            due.map_or(Ending::Abort, Ending::Output)
        });
        if !self.is_corrupt(party) {
            self.endings.insert(party, ending);
        }
    }

    pub(crate) fn verdict(&mut self, valid: bool) {
        self.endings.insert(VERIFIER, Ending::Output(Output::Valid(valid)));
    }

    pub(crate) fn endings(&mut self) -> Endings<Output> {
        std::mem::take(&mut self.endings)
    }
}
