//! The real world against the ideal one.
//!
//! An environment is a function that activates a [`World`] with inputs and notes what it sees in
//! an [`Observation`]. In the real world, the parties run the protocol. In the [`IdealWorld`], the
//! honest parties are dummies in front of a [`Functionality`], and a [`Simulator`] has the whole
//! [`Env`] to itself: it hosts honest code and the functionalities of the layers below, for the
//! adversary to talk to. The adversary is the same in both, and is not told which it is in.

use std::fmt::Display;

use crate::env::environment::Env;

pub use crate::decision::Hooks;
pub use crate::ending::{Ending, Endings};
pub use crate::oracle::Oracle;

/// Why a simulator had to give up.
#[derive(Clone, Copy, Debug)]
pub struct Failure(pub &'static str);

/// What an environment talks to.
pub trait World<Input, Output> {
    /// Hands the parties `input`, and returns how they end, the corrupt ones among them.
    fn activate(&mut self, env: &mut Env, input: &Input) -> Result<Endings<Output>, Failure>;
}

/// An ideal functionality, with the dummy parties in front of it.
pub trait Functionality {
    /// What the environment gives the parties.
    type Input;
    /// What a party gives the environment.
    type Output;
    /// What the simulator is told of an input, with its handle on the functionality. That is all
    /// that it gets.
    type Leak;

    /// Takes the parties' input.
    fn activate(&mut self, input: &Self::Input) -> Self::Leak;

    /// The honest parties' endings, once the simulator has had its turn.
    fn endings(&mut self) -> Endings<Self::Output>;
}

/// The ideal-world adversary.
pub trait Simulator<F: Functionality> {
    /// Plays one activation for the adversary inside `env`, and tells the functionality what to
    /// deliver. Of the endings that it returns, only the corrupt parties' reach the environment.
    fn simulate(&mut self, env: &mut Env, leak: F::Leak) -> Result<Endings<F::Output>, Failure>;
}

/// A functionality and its simulator.
pub struct IdealWorld<F, S>(pub F, pub S);

impl<F: Functionality, S: Simulator<F>> World<F::Input, F::Output> for IdealWorld<F, S> {
    fn activate(&mut self, env: &mut Env, input: &F::Input) -> Result<Endings<F::Output>, Failure> {
        let mut endings = self.1.simulate(env, self.0.activate(input))?;
        endings.retain(|&party, _| env.is_corrupt(party));
        endings.extend(self.0.endings());
        Ok(endings)
    }
}

/// A world whose endings are changed before the environment sees them. A test of an environment
/// uses it to show that each invariant and distinguisher catches what it is there for.
pub struct Altered<W, F> {
    /// The world that runs.
    pub world: W,
    /// Changes the endings of each activation.
    pub change: F,
}

impl<I, O, W: World<I, O>, F: FnMut(&mut Endings<O>)> World<I, O> for Altered<W, F> {
    fn activate(&mut self, env: &mut Env, input: &I) -> Result<Endings<O>, Failure> {
        let mut endings = self.world.activate(env, input)?;
        (self.change)(&mut endings);
        Ok(endings)
    }
}

/// Which world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The protocol.
    Real,
    /// The functionality and the simulator.
    Ideal,
}

/// One environment with its two worlds.
pub trait Comparison: Send + Sync {
    /// Runs the environment against one of them.
    fn observe(&self, side: Side, env: &mut Env) -> Observation;
}

/// What an environment saw in one run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Observation {
    /// The invariants that did not hold.
    pub broken: Vec<&'static str>,
    /// Named values, whose distributions should be the same in both worlds.
    pub distinguishers: Vec<(&'static str, String)>,
    /// Who ended in which way, activation by activation.
    pub endings: String,
}

impl Observation {
    /// Activates `world`, and notes how the parties end. A simulator must never fail.
    pub fn activate<I, O>(
        &mut self,
        world: &mut dyn World<I, O>,
        env: &mut Env,
        input: &I,
    ) -> Endings<O> {
        let endings = world.activate(env, input).unwrap_or_else(|Failure(why)| {
            tracing::info!(why, "the simulator fails");
            self.invariant("simulator-never-fails", false);
            Endings::new()
        });
        for (party, ending) in &endings {
            let kind = match ending {
                Ending::Output(_) => "output",
                Ending::Abort => "abort",
                Ending::Silent => "silent",
            };
            self.endings += &format!("{party}:{kind} ");
        }
        self.endings += "| ";
        endings
    }

    /// The invariants that are broken here, and the distinguishers whose value is not as in `other`.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let differing =
            self.distinguishers.iter().filter(|own| !other.distinguishers.contains(own));
        self.broken.iter().copied().chain(differing.map(|(name, _)| *name)).collect()
    }

    /// Notes something that must hold in every run of both worlds.
    pub fn invariant(&mut self, name: &'static str, holds: bool) {
        self.broken.extend((!holds).then_some(name));
    }

    /// Notes a distinguisher's value. It should have few possible ones, and be noted once a run.
    pub fn distinguisher(&mut self, name: &'static str, value: impl Display) {
        self.distinguishers.push((name, value.to_string()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::party::PartyId;
    use crate::sim::Simulation;
    use crate::spec::declarations::Spec;

    struct GivingUp;

    impl World<(), ()> for GivingUp {
        fn activate(&mut self, _: &mut Env, (): &()) -> Result<Endings<()>, Failure> {
            Err(Failure("it cannot go on"))
        }
    }

    #[test]
    fn a_simulator_that_gives_up_breaks_an_invariant() {
        let (spec, mut seen) = (Spec::new("none", ""), Observation::default());
        let activate = |env: &mut Env| drop(seen.activate(&mut GivingUp, env, &()));
        Simulation::new(&spec, &PartyId::servers(1)).run(activate).unwrap();
        assert_eq!(seen.broken, ["simulator-never-fails"]);
    }
}
