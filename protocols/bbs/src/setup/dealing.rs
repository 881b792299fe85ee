//! The seeds of one pair, as someone who knows both servers' inputs makes them.

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::wire;
use uclab_primitives::dpf::Instance;
use uclab_primitives::pcf::Terms;
use uclab_primitives::pcg::{Correlation, Noise, Seed};
use uclab_runtime::{Bytes, Rng};

use super::interface::{Config, Generator};
use super::seeds::{NoiseSeeds, PairSeeds, Product};

/// One server's inputs to the generators.
pub struct Contribution<'a> {
    /// The server's number.
    pub server: u16,
    /// What its vectors grow from.
    pub rho: &'a NoiseSeeds,
    /// Its share of the secret key.
    pub key_share: Scalar,
}

/// Steps 1a to 1c of F_Setup: the seeds that each server of `pair` has with the other, in the order
/// of `pair`. `session` is the id of the session that [`Setup::deal`](super::Setup::deal) was given.
pub fn deal_pair(
    config: &Config,
    session: &[u8],
    pair: [&Contribution; 2],
    rng: &mut Rng,
) -> [PairSeeds; 2] {
    let mask_key = config.has_several_signer_sets().then(|| wire::Scalar(Scalar::random(rng)));
    let mut seeds = [(); 2].map(|()| PairSeeds { mask_key, ..PairSeeds::default() });
    for (left, right) in [(0, 1), (1, 0)] {
        let (owner, other) = (pair[left], pair[right]);
        let mut hand_out = |product: Product, factor| {
            let instance = product.instance(session, owner.server, other.server);
            let [first, second] = deal(config, &instance, &owner.rho.a, factor, rng);
            seeds[left].halves_mut(product)[0] = Bytes(first);
            seeds[right].halves_mut(product)[1] = Bytes(second);
        };
        hand_out(Product::Key, Factor::Key(config.vole_scalar(other.server, &other.key_share)));
        hand_out(Product::E, Factor::Vector(&other.rho.e));
        if config.variant.has_s() {
            hand_out(Product::S, Factor::Vector(&other.rho.s));
        }
    }
    seeds
}

enum Factor<'a> {
    Key(Scalar),
    Vector(&'a [u8; 32]),
}

/// The two halves of one instance.
fn deal(
    config: &Config,
    instance: &Instance,
    a: &[u8; 32],
    factor: Factor,
    rng: &mut Rng,
) -> [Vec<u8>; 2] {
    match (config.generator, factor) {
        (Generator::Pcg(pcg), Factor::Key(key)) => {
            Seed::vole(&pcg, instance, &Noise::derive(&pcg, a), &key, rng).map(|seed| seed.encode())
        }
        (Generator::Pcg(pcg), Factor::Vector(rho)) => {
            let [left, right] = [a, rho].map(|rho| Noise::derive(&pcg, rho));
            Seed::ole(&pcg, instance, &left, &right, rng).map(|seed| seed.encode())
        }
        (Generator::Pcf(pcf), Factor::Key(key)) => {
            pcf.deal(instance, Correlation::Vole, &pcf.key(a), &Terms::scalar(key), rng)
        }
        (Generator::Pcf(pcf), Factor::Vector(rho)) => {
            pcf.deal(instance, Correlation::Ole, &pcf.key(a), &pcf.key(rho), rng)
        }
    }
}
