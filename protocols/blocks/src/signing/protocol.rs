//! The keys of a scheme's scenarios, and the course of a run.

use std::rc::Rc;

use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Key, Protocol, Settings, Spec};
use uclab_runtime::{Env, PartyId};

use super::deployment::{Signers, announce};
use super::referee::{self, Judge};
use super::scheme::Scheme;
use crate::committee::{self, Committee};
use crate::keygen;

const SIGNATURES: Key<u64> = Key::integer("signatures", 0..=1 << 24, 1)
    .doc("Signatures per run, one after another, on random messages");

/// The protocol around a [`Scheme`], for `Registry::with`.
pub struct Threshold<S>(pub S);

struct Run<S: Scheme> {
    scheme: S,
    committee: Committee<S::Group>,
    signatures: u64,
}

impl<S: Scheme> Protocol for Threshold<S> {
    fn spec(&self) -> Spec {
        Spec::new(S::NAME, S::SUMMARY)
            .with(committee::declare::<S::Group>)
            .key(&SIGNATURES)
            .with(|spec| self.0.declare(spec))
            .with(referee::declare)
            .phase("sign")
            .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        ignore_refills(settings);
        let committee = Committee::plan(settings)?;
        let signatures = committee.plan_requests(settings, &SIGNATURES);
        Ok(Box::new(Run { scheme: self.0.clone(), committee, signatures }))
    }
}

impl<S: Scheme> Experiment for Run<S> {
    fn parties(&self) -> Vec<PartyId> {
        [self.committee.servers(), vec![PartyId::CLIENT]].concat()
    }

    fn report_memory(&self) -> u64 {
        self.signatures * (3000 + 400 * u64::from(self.committee.t))
    }

    fn messages(&self) -> u64 {
        self.committee.messages(self.signatures, 1)
    }

    fn request_cost(&self) -> RequestCost {
        let mut cost = RequestCost::among(self.committee.t.into());
        cost.computation += 250_000;
        cost.artifact = 700;
        cost
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.committee.tolerates(corrupt)
    }

    fn run(&self, env: &mut Env) {
        let Self { scheme, committee, signatures } = self;
        let shares = committee.generate_key(env);
        if let Some(keys) = announce(env, &shares) {
            let mut judge = Judge::new(scheme, keys.key);
            let signers =
                Signers { scheme, committee, signatures: *signatures, keys: Rc::new(keys).into() };
            env.drive(&signers, shares.clone(), &mut judge);
            judge.finish(env);
        }
        keygen::referee(env, &shares, committee.t);
    }
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::RistrettoPoint;
    use uclab_primitives::sharing::Quorum;
    use uclab_runtime::adversary::{Adversary, Packet, Port};
    use uclab_runtime::sim::Simulation;
    use uclab_runtime::{Abort, Ctx};

    use super::*;
    use crate::keygen::KeyShare;
    use crate::signing::{Forgery, PublicKeys};

    /// A signature is a claim to be valid, and the client makes up this one.
    #[derive(Clone)]
    struct Credulous(bool);

    impl Scheme for Credulous {
        const NAME: &'static str = "credulous";
        const SUMMARY: &'static str = "";
        type Group = RistrettoPoint;
        type Signature = bool;

        fn declare(&self, spec: Spec) -> Spec {
            spec
        }

        async fn request(
            &self,
            _: &Ctx,
            _: &PublicKeys<RistrettoPoint>,
            _: &Quorum,
            _: &[u8],
        ) -> Result<bool, Abort> {
            Ok(self.0)
        }

        async fn sign(&self, _: &Ctx, _: &KeyShare<RistrettoPoint>) -> Result<Vec<u8>, Abort> {
            Ok(b"served".to_vec())
        }

        fn verifies(&self, _: &RistrettoPoint, _: &[u8], signature: &bool) -> bool {
            *signature
        }
    }

    struct Claims(&'static [u8], bool);

    impl Adversary for Claims {
        fn receive(&mut self, port: &mut Port, _: &Packet) {
            port.claim(Forgery { message: self.0.to_vec(), signature: self.1 });
        }
    }

    fn findings(scheme: Credulous, claims: Claims) -> Vec<String> {
        let (protocol, cheater) = (Threshold(scheme), [PartyId::server(1)]);
        let spec = protocol.spec();
        let run = protocol.plan(&mut spec.defaults()).unwrap();
        let simulation = Simulation::new(&spec, &run.parties()).corrupt(&cheater);
        let report = simulation.attack(Box::new(claims)).run(|env| run.run(env)).unwrap();
        [report.adversary_won, report.damage].concat()
    }

    #[test]
    fn the_referee_catches_forgeries_and_invalid_signatures_and_nothing_else() {
        assert!(findings(Credulous(true), Claims(b"served", true)).is_empty());
        assert!(findings(Credulous(true), Claims(b"other", false)).is_empty());
        assert_eq!(findings(Credulous(true), Claims(b"other", true)), ["forgery"]);
        assert_eq!(findings(Credulous(false), Claims(b"served", true)), ["invalid-signature"]);
    }
}
