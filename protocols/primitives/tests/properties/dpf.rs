use blstrs::Scalar;
use ff::Field;
use proptest::prelude::*;
use uclab_primitives::dpf::{Engine, Generator, Instance, Key, Term};

use crate::{rng, seeded};

fn generator(seed: u64) -> Generator {
    Instance::new(&seed.to_le_bytes(), "test", 1, 2).generators().next().unwrap()
}

fn expand(engine: Engine, terms: &[Term], len: usize) -> Vec<Scalar> {
    let mut output = vec![Scalar::ZERO; len];
    engine.add(terms, &mut output);
    output
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn two_keys_add_up_to_the_point_function(depth in 0..12u32, position: usize, seed: u64) {
        let (mut rng, position) = (rng(seed), position % (1 << depth));
        let payload = Scalar::random(&mut rng);
        let keys = Key::pair(generator(seed), depth, position as u64, &payload, &mut rng);
        let terms = keys.each_ref().map(|key| Term { key, window: 0, negate: false });
        let mut expected = vec![Scalar::ZERO; 1 << depth];
        expected[position] = payload;
        prop_assert_eq!(expand(Engine::fastest(), &terms, 1 << depth), expected);
        let share = expand(Engine::fastest(), &terms[..1], 1 << depth);
        prop_assert!(share.iter().all(|value| *value != Scalar::ZERO && *value != payload));
    }

    #[test]
    fn every_engine_matches_point_evaluation(
        log_len in 0..12u32,
        shapes in prop::collection::vec((0..4u32, any::<usize>(), any::<bool>(), 0..2usize), 1..6),
        seed: u64,
    ) {
        let (mut rng, len) = (rng(seed), 1usize << log_len);
        let keys: Vec<_> = shapes.iter().map(|&(extra, position, ..)| {
            let depth = log_len + extra;
            let (generator, position) = (generator(position as u64), position % (1 << depth));
            Key::pair(generator, depth, position as u64, &Scalar::ONE, &mut rng)
        }).collect();
        let terms: Vec<_> = shapes.iter().zip(&keys).map(|(&(extra, window, negate, side), keys)| {
            Term { key: &keys[side], window: (window >> 16) % (1 << extra), negate }
        }).collect();
        let expected: Vec<Scalar> = (0..len).map(|x| terms.iter().map(|term| {
            let value = term.key.at(term.window * len + x);
            if term.negate { -value } else { value }
        }).sum()).collect();
        for engine in Engine::available() {
            println!("testing trees on {}", engine.instructions().name());
            prop_assert_eq!(&expand(engine, &terms, len), &expected, "{:?}", engine.instructions());
        }
    }

    #[test]
    fn keys_survive_encoding(depth in 0..=32u32, position: u32, probe: u32, seed: u64) {
        let [position, probe] = [position, probe].map(|x| u64::from(x) % (1 << depth));
        for key in Key::pair(generator(seed), depth, position, &Scalar::ONE, &mut rng(seed)) {
            let mut bytes = Vec::new();
            key.encode(&mut bytes);
            prop_assert_eq!(bytes.len(), Key::encoded_len(depth));
            let decoded = Key::decode(generator(seed), &bytes).unwrap();
            for x in [position as usize, probe as usize] {
                prop_assert_eq!(decoded.at(x), key.at(x));
            }
            prop_assert!(Key::decode(generator(seed), &bytes[1..]).is_none());
        }
    }
}

#[test]
fn carries_survive_a_long_sum() {
    let [key, _] = Key::pair(generator(0), 3, 5, &-Scalar::ONE, &mut rng(0));
    let terms = vec![Term { key: &key, window: 0, negate: false }; 100_000];
    let expected: Vec<_> = (0..8).map(|x| key.at(x) * Scalar::from(100_000)).collect();
    for engine in Engine::available() {
        assert_eq!(expand(engine, &terms, 8), expected, "{:?}", engine.instructions());
    }
}

/// The attack on many targets: evaluate one guess at a node, and look for the result in every tree.
#[test]
fn work_on_one_tree_says_nothing_about_another() {
    let instances = [
        Instance::new(b"session", "vole", 1, 2),
        Instance::new(b"session", "vole", 2, 1),
        Instance::new(b"session", "vole", 1, 3),
        Instance::new(b"session", "ole-e", 1, 2),
        Instance::new(b"refill", "vole", 1, 2),
    ];
    let mut guess = Vec::new();
    Key::pair(generator(0), 4, 5, &Scalar::ONE, &mut rng(0))[0].encode(&mut guess);
    let evaluate = |generator| Key::decode(generator, &guess).unwrap().at(9).to_bytes_le();
    assert_eq!(evaluate(generator(0)), evaluate(generator(0)));
    let trees = instances.iter().flat_map(|instance| instance.generators().take(64));
    assert_eq!(std::collections::BTreeSet::from_iter(trees.map(evaluate)).len(), 5 * 64);
}
