//! Each test of the signing environment has outputs that it must catch, in both variants.

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_blocks::keygen::SecretKey;
use uclab_runtime::adversary::{Adversary, Packet, Port};
use uclab_runtime::sim::Simulation;
use uclab_runtime::uc::{Altered, Endings, Observation};

use super::*;
use crate::worlds::{Output, RealWorld, environment};

const CORRUPT: PartyId = PartyId::server(3);

/// Claims that the secret key is one.
struct ClaimsOne;

impl Adversary for ClaimsOne {
    fn receive(&mut self, port: &mut Port, _: &Packet) {
        port.claim(SecretKey(Scalar::ONE));
    }
}

/// What the environment sees of two signatures, if `change` is made to every party's output.
fn observe(variant: &str, change: impl Fn(PartyId, &mut Output)) -> Observation {
    let spec = Tbbs.spec();
    let mut settings = spec.defaults();
    worlds::LAYER.settings.iter().for_each(|(key, value)| settings.set(key, *value));
    settings.set("params.variant", variant);
    settings.set("params.signatures", 2);
    let (run, mut seen) = (Run::plan(&mut settings).unwrap(), Observation::default());
    let change = |endings: &mut Endings<Output>| {
        for (&party, ending) in endings {
            change(party, ending.output_mut().unwrap());
        }
    };
    let mut world = Altered { world: RealWorld::new(&run.issuance, &run), change };
    let simulation = Simulation::new(&spec, &run.parties()).corrupt(&[CORRUPT]);
    let observe = |env: &mut Env| seen = environment(&run.issuance, &mut world, env);
    simulation.attack(Box::new(ClaimsOne)).run(observe).unwrap();
    seen
}

#[test]
fn every_test_of_the_environment_catches_its_case() {
    for variant in ["bbs+", "lean"] {
        let with_key_one = |at: &dyn Fn(PartyId) -> bool| {
            observe(variant, |party, output| match output {
                Output::Key(key) if at(party) => *key = G2Projective::generator(),
                _ => {}
            })
        };
        let with_e = |e: u64| {
            observe(variant, |_, output| {
                if let Output::Signed(SignOutcome::Credential(credential)) = output {
                    credential.signature.e = e.into();
                }
            })
        };
        let sound = observe(variant, |_, _| {});
        assert!(sound.broken.is_empty());
        for (seen, test) in [
            (with_key_one(&|party| party == PartyId::server(2)), "honest-parties-agree"),
            (with_key_one(&|party| party == CORRUPT), "corrupt-parties-agree"),
            (with_key_one(&|_| true), "secret-key-known"),
            (with_e(1), "outputs-valid"),
            (with_e(1), "signatures-verify"),
            (with_e(1), "e-repeats"),
        ] {
            assert!(seen.differences(&sound).contains(&test), "{variant}: {test}");
        }
        assert!(with_e(1).differences(&with_e(2)).contains(&"e-parity"));
    }
}
