//! Each test of the environment, and each finding of the referee, has outputs that it must catch.

use uclab_runtime::PartyId;
use uclab_runtime::adversary::{Adversary, Packet, Port};
use uclab_runtime::registry::Protocol;
use uclab_runtime::sim::Simulation;
use uclab_runtime::uc::Altered;

use super::*;
use crate::Dkls19;
use crate::referee;

const CORRUPT: PartyId = PartyId::server(2);

/// Claims that the secret key is one.
struct ClaimsOne;

impl Adversary for ClaimsOne {
    fn receive(&mut self, port: &mut Port, _: &Packet) {
        port.claim(SecretKey(Scalar::ONE));
    }
}

/// What the environment sees of two signatures, if `change` is made to every party's output.
fn observe(change: impl Fn(PartyId, &mut Output)) -> Observation {
    let spec = Dkls19.spec();
    let mut settings = spec.defaults();
    LAYER.settings.iter().for_each(|(key, value)| settings.set(key, *value));
    settings.set("params.n", 2);
    settings.set("params.signatures", 2);
    let (run, mut seen) = (crate::run::plan(&mut settings).unwrap(), Observation::default());
    let change = |endings: &mut Endings<Output>| {
        for (&party, ending) in endings {
            change(party, ending.output_mut().unwrap());
        }
    };
    let mut world = Altered { world: RealWorld::new(&run), change };
    let simulation = Simulation::new(&spec, &PartyId::servers(2)).corrupt(&[CORRUPT]);
    let observe = |env: &mut Env| seen = environment(&run, &mut world, env);
    simulation.attack(Box::new(ClaimsOne)).run(observe).unwrap();
    seen
}

fn signature_with(r: u64) -> Signature {
    Signature::from_scalars(Scalar::from(r), Scalar::ONE).unwrap()
}

fn with_signatures(r: u64, at: impl Fn(PartyId) -> bool) -> Observation {
    observe(|party, output| match output {
        Output::Signature(signature) if at(party) => *signature = signature_with(r),
        _ => {}
    })
}

fn with_key_one(at: impl Fn(PartyId) -> bool) -> Observation {
    observe(|party, output| match output {
        Output::Key(key) if at(party) => *key = ProjectivePoint::GENERATOR,
        _ => {}
    })
}

#[test]
fn every_test_of_the_environment_catches_its_case() {
    let sound = observe(|_, _| {});
    assert!(sound.broken.is_empty());
    assert_eq!(with_key_one(|party| party == CORRUPT).differences(&sound), ["parties-agree"]);
    assert!(with_key_one(|_| true).differences(&sound).contains(&"secret-key-known"));
    let at_the_corrupt = with_signatures(1, |party| party == CORRUPT);
    assert_eq!(at_the_corrupt.differences(&sound), ["signatures-verify"]);
    let (odd, even) = (with_signatures(1, |_| true), with_signatures(2, |_| true));
    assert!(
        odd.broken.contains(&"outputs-valid") && odd.differences(&sound).contains(&"r-repeats")
    );
    assert!(odd.differences(&even).contains(&"r-parity"));
}

#[test]
fn the_referee_judges_signatures_when_nobody_is_corrupt() {
    let spec = Dkls19.spec();
    let accepted = [signature_with(1), signature_with(2)];
    let judge =
        |env: &mut Env| referee::judge(env, &ProjectivePoint::GENERATOR, b"text", &accepted);
    let report = Simulation::new(&spec, &PartyId::servers(2)).run(judge).unwrap();
    assert_eq!([report.adversary_won, report.damage], [["disagreement"], ["invalid-signature"]]);
}
