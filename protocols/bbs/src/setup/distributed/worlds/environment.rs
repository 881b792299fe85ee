//! The environment that tries to tell the two worlds apart.

use blstrs::Scalar;
use uclab_blocks::keygen::{SecretKey, number};
use uclab_primitives::sharing::Polynomial;
use uclab_runtime::registry::Layer;
use uclab_runtime::uc::{Comparison, IdealWorld, Observation, Side, World};
use uclab_runtime::{Env, PartyId};

use super::correlations::{Correlations, Keys, RealWorld, fit};
use super::functionality::TrustedSetup;
use super::simulator::SetupSimulator;
use crate::KeyShare;
use crate::setup::interface::Config;

pub(crate) const LAYER: Layer = Layer::new(
    "setup",
    "The distributed setup against a box that deals its correlations",
    &[
        ("realize.setup", "distributed"),
        ("realize.prep", "pcg"),
        ("realize.keygen", "ideal"),
        ("realize.ot", "ideal"),
        ("realize.commit", "ideal"),
    ],
);

impl Comparison for RealWorld {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let mut real = self.clone();
        if side == Side::Real {
            return environment(&self.config, &mut real, env);
        }
        let f = TrustedSetup::new(env, self.config, self.pcg.batch());
        environment(&self.config, &mut IdealWorld(f, SetupSimulator(real)), env)
    }
}

/// A secret key, and its shares.
pub(crate) fn deal_keys(config: &Config, env: &Env) -> (Scalar, Keys) {
    let polynomial = Polynomial::<Scalar>::random(config.t.into(), &mut env.rng("key"));
    let key = |server| (server, KeyShare::dealt(&polynomial, number(server), config.n));
    (polynomial.at(0), PartyId::servers(config.n).into_iter().map(key).collect())
}

/// Deals a key, and sees the correlations of all servers.
fn environment(
    config: &Config,
    world: &mut dyn World<Keys, Correlations>,
    env: &mut Env,
) -> Observation {
    let ((secret, keys), mut seen) = (deal_keys(config, env), Observation::default());
    let endings = seen.activate(world, env, &keys);
    let mut with_corrupt = Vec::new();
    for (&one, &other) in
        endings.keys().flat_map(|one| endings.keys().map(move |other| (one, other)))
    {
        match (one < other, env.is_corrupt(one) || env.is_corrupt(other)) {
            (true, true) => with_corrupt.push(fit(&endings, [one, other])),
            (true, false) => {
                seen.invariant("honest-pairs-fit", fit(&endings, [one, other]) != Some(false))
            }
            (false, _) => {}
        }
    }
    seen.distinguisher("corrupt-pairs-fit", format_args!("{with_corrupt:?}"));
    let claims = env.claims::<SecretKey<Scalar>>();
    seen.distinguisher("secret-key-known", claims.iter().any(|claim| claim.0 == secret));
    seen
}

#[cfg(test)]
mod tests {
    use ff::Field;
    use uclab_runtime::uc::{Altered, Endings};

    use super::*;
    use crate::setup::distributed::tests::toy;

    /// What the environment sees with server 3 corrupt, if one share of `server` is wrong.
    fn observe(server: Option<u16>) -> Observation {
        let ((candidate, world), mut seen) = (toy(3), Observation::default());
        let config = world.config;
        let change = |endings: &mut Endings<Correlations>| {
            if let Some(server) = server.map(PartyId::server) {
                let own = endings.get_mut(&server).unwrap().output_mut().unwrap();
                own.shares.get_mut(&PartyId::server(1)).unwrap()[1][0][5] += Scalar::ONE;
            }
        };
        let mut world = Altered { world, change };
        let run = |env: &mut Env| seen = environment(&config, &mut world, env);
        candidate.simulation(3).corrupt(&[PartyId::server(3)]).run(run).unwrap();
        seen
    }

    #[test]
    fn the_environment_catches_a_wrong_share() {
        let sound = observe(None);
        assert!(sound.broken.is_empty());
        assert_eq!(observe(Some(2)).differences(&sound), ["honest-pairs-fit"]);
        assert_eq!(observe(Some(3)).differences(&sound), ["corrupt-pairs-fit"]);
    }
}
