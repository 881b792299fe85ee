//! Issuance under a workload.

use std::cell::RefCell;

use serde_json::Value;
use uclab_runtime::load::{Attempt, Service};
use uclab_runtime::{Ctx, PartyId, Pending};

use super::referee::Referee;
use super::{Issuance, Signing, artifacts};
use crate::committee;
use crate::public::Public;

pub(super) struct Issuer<'a, 'r, P: Signing> {
    pub(super) issuance: &'a Issuance,
    pub(super) protocol: &'a P,
    pub(super) public: &'a Public,
    pub(super) state: &'a P::State,
    pub(super) referee: Option<RefCell<&'a mut Referee<'r>>>,
    /// `None` if they are not wanted.
    pub(super) credentials: Option<RefCell<&'a mut Vec<Value>>>,
}

impl<P: Signing> Service for Issuer<'_, '_, P> {
    fn signers(&self) -> Vec<PartyId> {
        committee::parties(&self.issuance.committee.signers)
    }

    fn attempt(&self, ctx: Ctx, mut attempt: Attempt) -> Pending<'_, ()> {
        Box::pin(async move {
            let Issuance { committee, script, settings, .. } = self.issuance;
            let order = ctx.ideally(|| {
                script.usual(attempt.index, committee.quorum_of(&attempt), &mut attempt.rng)
            });
            let done = self.protocol.sign(&ctx, self.public, self.state, &order).await?;
            ctx.ideally(|| {
                if let Some(referee) = &self.referee {
                    referee.borrow_mut().note(attempt.index, ctx.me(), &order, Some(&done));
                }
                if let Some((all, credential)) = self.credentials.as_ref().zip(done.credential()) {
                    all.borrow_mut().push(artifacts::credential(settings, &order, credential));
                }
            });
            Ok(())
        })
    }

    fn batch(&self) -> Option<u64> {
        self.protocol.batch()
    }

    fn refill(&self, ctx: Ctx, number: u64, needed: u64) -> Pending<'_, ()> {
        Box::pin(async move { self.protocol.refill(&ctx, self.state, number, needed).await })
    }
}
