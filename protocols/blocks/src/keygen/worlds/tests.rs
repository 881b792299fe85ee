//! Each test of the environment, and each finding of the referee, has keys that it must catch.

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_runtime::adversary::{Adversary, Packet, Port};
use uclab_runtime::registry::Spec;
use uclab_runtime::sim::Simulation;
use uclab_runtime::uc::Altered;

use super::*;
use crate::keygen;

type Share = KeyShare<G2Projective>;

/// Claims that the secret key is one.
struct ClaimsOne;

impl Adversary for ClaimsOne {
    fn receive(&mut self, port: &mut Port, _: &Packet) {
        port.claim(SecretKey(Scalar::ONE));
    }
}

fn spec() -> Spec {
    Spec::new("keygen", "").with(keygen::declare::<G2Projective>)
}

fn factory() -> Factory<FKeyGen<G2Projective>> {
    spec().defaults().resolve(&Sharing::new(2, 3)).unwrap()
}

/// What the environment sees with server 3 corrupt, if `change` is made to every server's share.
fn observe(change: impl Fn(&mut Share)) -> Observation {
    let (spec, servers, mut seen) = (spec(), PartyId::servers(3), Observation::default());
    let protocol = RealWorld { keygen: factory(), sharing: Sharing::new(2, 3) };
    let change = |endings: &mut Endings<Share>| {
        endings.values_mut().filter_map(Ending::output_mut).for_each(&change);
    };
    let mut world = Altered { world: protocol.clone(), change };
    let simulation = Simulation::new(&spec, &servers).corrupt(&servers[2..]);
    let run = |env: &mut Env| seen = protocol.environment(&mut world, env);
    simulation.attack(Box::new(ClaimsOne)).run(run).unwrap();
    seen
}

fn shift_a_point_at(server: u16) -> impl Fn(&mut Share) {
    move |key| {
        if key.number == server {
            key.public_shares[0] += G2Projective::generator();
        }
    }
}

#[test]
fn every_test_of_the_environment_catches_its_case() {
    let sound = observe(|_| {});
    assert!(sound.broken.is_empty());
    let catches =
        |seen: Observation, test| assert!(seen.differences(&sound).contains(&test), "{test}");
    catches(observe(|key| *key.secret += Scalar::ONE), "key-sharing-valid");
    catches(observe(shift_a_point_at(2)), "honest-parties-agree");
    catches(observe(shift_a_point_at(3)), "corrupt-parties-agree");
    catches(observe(|key| key.public_key = G2Projective::generator()), "secret-key-known");
    let with_key =
        |x: u64| observe(|key| key.public_key = G2Projective::generator() * Scalar::from(x));
    let second = with_key(2);
    assert!((3..12).any(|x| with_key(x).differences(&second).contains(&"key-parity")));
}

#[test]
fn the_referee_judges_keys_when_nobody_is_corrupt() {
    let findings = |change: &dyn Fn(&mut Share)| {
        let (spec, servers) = (spec(), PartyId::servers(3));
        let report = Simulation::new(&spec, &servers).run(|env| {
            let keygen = factory().build(env);
            let keys = env.phase("keygen", &servers, async |ctx| {
                let mut key = keygen.generate(ctx.clone()).await?;
                change(&mut key);
                Ok(key)
            });
            keygen::referee(env, &keys, 2);
        });
        let report = report.unwrap();
        [report.adversary_won, report.damage].concat()
    };
    assert!(findings(&|_| {}).is_empty());
    assert_eq!(findings(&|key| *key.secret += Scalar::ONE), ["invalid-key-sharing"]);
    assert_eq!(findings(&shift_a_point_at(2)), ["disagreement", "invalid-key-sharing"]);
}
