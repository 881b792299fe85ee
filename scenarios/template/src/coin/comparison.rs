//! The real world, and an environment that tries to tell it from the ideal one.

use uclab::runtime::Env;
use uclab::runtime::rand_core::Rng;
use uclab::runtime::uc::{Comparison, Endings, Failure, IdealWorld, Observation, Side, World};

use super::ideal::{CoinSimulator, TrustedCoin};
use super::party::toss;

struct RealWorld;

impl World<(), u64> for RealWorld {
    fn activate(&mut self, env: &mut Env, (): &()) -> Result<Endings<u64>, Failure> {
        let coins = env.phase("toss", &env.servers(), toss);
        Ok(coins.endings(|coin| *coin))
    }
}

pub struct Worlds;

impl Comparison for Worlds {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        match side {
            Side::Real => environment(&mut RealWorld, env),
            Side::Ideal => {
                let trusted = TrustedCoin::new(env.rng("coin").next_u64());
                environment(&mut IdealWorld(trusted, CoinSimulator), env)
            }
        }
    }
}

/// Notes values whose distributions must be the same in both worlds.
fn environment(world: &mut dyn World<(), u64>, env: &mut Env) -> Observation {
    let mut seen = Observation::default();
    let mut endings = seen.activate(world, env, &());
    endings.retain(|&party, _| !env.is_corrupt(party));
    let coins: Vec<u64> = endings
        .values()
        .filter_map(|ending| ending.output().copied())
        .collect();
    seen.distinguisher(
        "coins-agree",
        coins.windows(2).all(|pair| pair[0] == pair[1]),
    );
    seen.distinguisher(
        "first-coin-is-odd",
        coins.first().is_some_and(|coin| coin % 2 == 1),
    );
    seen
}
