//! The real world, and the environment that tries to tell it from the ideal one.

use blstrs::Scalar;
use ff::Field;
use uclab_runtime::registry::{Factory, Invalid, Layer, Settings};
use uclab_runtime::uc::{Comparison, Endings, Failure, IdealWorld, Observation, Side, World};
use uclab_runtime::{Env, Outputs};

use super::extraction::Kind;
use super::functionality::{Factors, Shares, TrustedMul};
use super::simulator::MulSimulator;
use crate::mul::interface::FMul;
use crate::mul::profile::is_paper;
use crate::mul::standalone::claims::{ALICE, BOB, HonestInput};
use crate::mul::standalone::role::Role;

pub(crate) const LAYER: Layer = Layer::new(
    "mul",
    "A multiplier over OT, with its OT extension, against F_Mul2P",
    &[("realize.ot", "softspoken"), ("realize.base_ot", "ideal")],
);

#[derive(Clone)]
pub(crate) struct Worlds {
    multiplier: Factory<FMul<Scalar>>,
    kind: Kind,
    as_paper: bool,
    multiplications: u64,
    products: usize,
}

impl Worlds {
    /// Those of the `multiplier` that `settings` have chosen, or why it has none.
    pub(crate) fn plan(
        settings: &Settings,
        multiplier: &Factory<FMul<Scalar>>,
        multiplications: u64,
        products: usize,
    ) -> Result<Self, Invalid> {
        let kind = match settings.choice("realize.mul") {
            "dkls18" => Kind::Dkls18,
            "dkls19" => Kind::Dkls19,
            other => {
                let cause = format!("`{other}` has no simulator");
                return Err(Invalid::new("realize.mul", cause, "choose dkls18 or dkls19"));
            }
        };
        let (multiplier, as_paper) = (multiplier.clone(), is_paper(settings));
        Ok(Self { multiplier, kind, as_paper, multiplications, products })
    }

    fn environment(&self, world: &mut dyn World<Factors, Shares>, env: &mut Env) -> Observation {
        let (mut seen, mut rng) = (Observation::default(), env.rng("inputs"));
        let set_up = seen.activate(world, env, &Factors::new());
        if set_up.iter().any(|(party, ending)| !env.is_corrupt(*party) && ending.output().is_none())
        {
            return seen;
        }
        let (mut errors, mut secrets) = (Vec::new(), Vec::new());
        for _ in 0..self.multiplications {
            let mut draw = || Vec::from_iter((0..self.products).map(|_| Scalar::random(&mut rng)));
            let factors = Factors::from([(ALICE, draw()), (BOB, draw())]);
            let endings = seen.activate(world, env, &factors);
            errors.extend((0..self.products).filter_map(|k| error(&factors, &endings, k)));
            let honest = factors.into_iter().filter(|(party, _)| !env.is_corrupt(*party));
            secrets.extend(honest.flat_map(|(_, factors)| factors));
        }
        let are_right = errors.iter().all(|error| *error == "none");
        seen.invariant("honest-products-right", are_right || !env.corrupt().is_empty());
        seen.distinguisher("errors", errors.join(" "));
        let claims = env.claims::<HonestInput<Scalar>>();
        seen.distinguisher("input-known", claims.iter().any(|claim| secrets.contains(&claim.0)));
        seen
    }
}

/// By what the shares of product `k` miss it, if both parties have one.
fn error(factors: &Factors, endings: &Endings<Shares>, k: usize) -> Option<&'static str> {
    let share = |party| endings.get(&party)?.output()?.get(k);
    let (a, b) = (factors[&ALICE][k], factors[&BOB][k]);
    let error = share(ALICE)? + share(BOB)? - a * b;
    let known = [(Scalar::ZERO, "none"), (a, "a"), (b, "b")];
    Some(known.into_iter().find(|(value, _)| *value == error).map_or("other", |(_, name)| name))
}

impl Comparison for Worlds {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let mut real = RealWorld { multiplier: self.multiplier.clone(), roles: None };
        if side == Side::Real {
            return self.environment(&mut real, env);
        }
        let simulator = MulSimulator::new(env, real, self.kind, self.as_paper);
        self.environment(&mut IdealWorld(TrustedMul::new(env), simulator), env)
    }
}

struct RealWorld {
    multiplier: Factory<FMul<Scalar>>,
    roles: Option<Outputs<Role>>,
}

impl World<Factors, Shares> for RealWorld {
    fn activate(&mut self, env: &mut Env, factors: &Factors) -> Result<Endings<Shares>, Failure> {
        let Some(roles) = &self.roles else {
            let multiplier = self.multiplier.build(env);
            return Ok(self
                .roles
                .insert(Role::set_up(env, &*multiplier))
                .endings(|_| Shares::new()));
        };
        let shares = env.phase("multiply", &[ALICE, BOB], async |ctx| {
            roles.own(ctx)?.multiply(ctx, &factors[&ctx.me()]).await
        });
        Ok(shares.endings(Shares::clone))
    }
}

#[cfg(test)]
mod tests {
    use uclab_runtime::registry::Spec;
    use uclab_runtime::sim::Simulation;
    use uclab_runtime::uc::{Altered, Ending};

    use super::*;
    use crate::mul::interface::Demand;

    /// What the environment sees of two honest parties, if `offset` is added to all of their shares.
    fn observe(offset: Scalar) -> Observation {
        let spec = Spec::new("mul", "").with(crate::mul::declare::<Scalar>);
        let (mut settings, mut seen) = (spec.defaults(), Observation::default());
        let demand = Demand { setups: 1, open_products: 1, products_per_request: 1 };
        let multiplier = settings.resolve(&demand).unwrap();
        let worlds = Worlds::plan(&settings, &multiplier, 1, 1).unwrap();
        let change = |endings: &mut Endings<Shares>| {
            let shares = endings.values_mut().filter_map(Ending::output_mut).flatten();
            shares.for_each(|share| *share += offset);
        };
        let mut world = Altered { world: RealWorld { multiplier, roles: None }, change };
        let run = |env: &mut Env| seen = worlds.environment(&mut world, env);
        Simulation::new(&spec, &[ALICE, BOB]).run(run).unwrap();
        seen
    }

    #[test]
    fn the_environment_catches_a_wrong_product() {
        let sound = observe(Scalar::ZERO);
        assert!(sound.broken.is_empty());
        assert_eq!(observe(Scalar::ONE).differences(&sound), ["honest-products-right", "errors"]);
    }
}
