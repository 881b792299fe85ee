//! Each test of the environment has outputs that it must catch, in both variants.

use ff::Field;
use group::Group;
use uclab_runtime::registry::Protocol;
use uclab_runtime::sim::Simulation;
use uclab_runtime::uc::Altered;

use blstrs::{G2Projective, Scalar};
use uclab_runtime::uc::{Endings, Observation};
use uclab_runtime::{Env, PartyId};

use super::environment::environment;
use super::*;
use crate::Tbbs;
use crate::issuance::Issuance;

const CORRUPT: PartyId = PartyId::server(3);

/// What the environment sees of two requests, if `change` is made to every party's output.
fn observe(variant: &str, change: impl Fn(PartyId, &mut Output)) -> Observation {
    let spec = Tbbs.spec();
    let mut settings = spec.defaults();
    settings.set("realize.prep", "dealt");
    settings.set("params.variant", variant);
    settings.set("params.signatures", 2);
    let issuance = Issuance::plan(&mut settings, true).unwrap();
    let presigning = crate::tbbs::presigning(&issuance, &settings);
    let (real, mut seen) = (settings.resolve(&presigning).unwrap(), Observation::default());
    let change = |endings: &mut Endings<Output>| {
        for (&party, ending) in endings {
            change(party, ending.output_mut().unwrap());
        }
    };
    let mut world = Altered { world: RealWorld::new(&presigning, &real), change };
    let observe = |env: &mut Env| seen = environment(&presigning, &mut world, env);
    Simulation::new(&spec, &issuance.parties()).corrupt(&[CORRUPT]).run(observe).unwrap();
    seen
}

#[test]
fn every_test_of_the_environment_catches_its_case() {
    for variant in ["bbs+", "lean"] {
        let sound = observe(variant, |_, _| {});
        let other_key = observe(variant, |party, output| match output {
            Output::Key(key) if party == CORRUPT => **key = G2Projective::generator(),
            _ => {}
        });
        assert_eq!(other_key.differences(&sound), ["corrupt-parties-agree"]);
        let with_one_at = |position: usize| {
            observe(variant, |_, output| {
                if let Output::Tuple(tuple) = output {
                    tuple[position] = Scalar::ONE;
                }
            })
        };
        assert!(with_one_at(0).differences(&sound).contains(&"share-of-a-repeats"));
        for delta_or_alpha in [3, 4] {
            assert_eq!(with_one_at(delta_or_alpha).differences(&sound), ["tuples-correlated"]);
        }
    }
}
