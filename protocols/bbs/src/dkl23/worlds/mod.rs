//! Protocol 4.1 over ideal building blocks, against Functionality 3.1. The paper leaves its proof
//! to a full version, so the simulator is ours.

mod functionality;
mod simulator;

use uclab_runtime::Env;
use uclab_runtime::registry::{Invalid, Layer};
use uclab_runtime::uc::{Comparison, IdealWorld, Observation, Side};

use self::functionality::FBbs;
use self::simulator::BbsSimulator;
use super::Run;
use crate::issuance::{self};
use crate::worlds::{self, RealWorld};

pub(super) const LAYER: Layer = Layer::new(
    "bbs",
    "Interactive signing against Functionality 3.1",
    &[
        ("realize.keygen", "ideal"),
        ("realize.mul", "ideal"),
        ("realize.zero", "ideal"),
        ("realize.commit", "ideal"),
    ],
);

pub(super) const BLIND_LAYER: Layer = Layer::new(
    "blind",
    worlds::blind::SUMMARY,
    &[
        ("realize.keygen", "ideal"),
        ("realize.mul", "ideal"),
        ("realize.zero", "ideal"),
        ("realize.commit", "ideal"),
        ("realize.zk", "ideal"),
    ],
);

pub(super) struct Worlds<'a>(&'a Run);

impl<'a> Worlds<'a> {
    pub(super) fn new(run: &'a Run) -> Result<Self, Invalid> {
        worlds::admit(&run.issuance).map(|()| Self(run))
    }
}

impl Comparison for Worlds<'_> {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let issuance = &self.0.issuance;
        let mut real = RealWorld::new(issuance, self.0);
        if side == Side::Real {
            return worlds::environment(issuance, &mut real, env);
        }
        let scheme = issuance::scheme(&issuance.settings);
        let f = FBbs::new(env, scheme.clone());
        let simulator = BbsSimulator::new(env, real, &f, scheme);
        worlds::environment(issuance, &mut IdealWorld(f, simulator), env)
    }
}
