//! Blind issuance over ideal building blocks, against a functionality that hides what it signs.
//! Neither paper has one, so the functionality and the simulator are ours.

mod functionality;
mod simulator;

use uclab_runtime::Env;
use uclab_runtime::registry::Invalid;
use uclab_runtime::uc::{Comparison, IdealWorld, Observation, Side};

use self::functionality::FBlind;
use self::simulator::BlindSimulator;
use super::environment::{RealWorld, admit_variant, environment};
use crate::issuance::{Issuance, SigningCode};
use crate::request::policy::Policy;

pub(crate) const SUMMARY: &str = "Blind issuance against a functionality that hides what it signs";

pub(crate) struct BlindWorlds<'a, Code> {
    issuance: &'a Issuance,
    policy: &'a Policy,
    code: &'a Code,
}

impl<'a, Code> BlindWorlds<'a, Code> {
    pub(crate) fn new(issuance: &'a Issuance, code: &'a Code) -> Result<Self, Invalid> {
        admit_variant(issuance)?;
        let help = r#"set blind = "partial", or compare another layer"#;
        let error = || Invalid::new("params.blind", "nothing is hidden", help);
        Ok(Self { issuance, policy: issuance.policy.as_ref().ok_or_else(error)?, code })
    }
}

impl<Code: SigningCode + Sync> Comparison for BlindWorlds<'_, Code> {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let mut real = RealWorld::new(self.issuance, self.code);
        if side == Side::Real {
            return environment(self.issuance, &mut real, env);
        }
        let f = FBlind::new(env, self.issuance, self.policy.clone());
        let simulator = BlindSimulator::new(env, real);
        environment(self.issuance, &mut IdealWorld(f, simulator), env)
    }
}
