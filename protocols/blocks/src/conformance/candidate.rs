//! A realization under test, and the cheating that all suites try.

use std::marker::PhantomData;
use std::rc::Rc;

use serde_json::Value;
use uclab_runtime::adversary::{Action, Rule};
use uclab_runtime::codec::Mutation;
use uclab_runtime::registry::{Interface, Realization, Settings, Spec};
use uclab_runtime::sim::{RunReport, Simulation};
use uclab_runtime::{Env, PartyId};

/// A realization of `I`, with the keys that it is tested under.
pub struct Candidate<I> {
    spec: Spec,
    settings: Settings,
    interface: PhantomData<I>,
}

impl<I: Interface> Candidate<I> {
    /// `realization`, with every key that it declares at its default.
    pub fn new(realization: impl Realization<I>) -> Self {
        Self::declared(|spec| spec.realization("candidate", realization))
    }

    /// The default among the realizations that `declare` adds.
    pub fn declared(declare: impl FnOnce(Spec) -> Spec) -> Self {
        let spec = Spec::new("conformance", "").with(declare);
        Self { settings: spec.defaults(), spec, interface: PhantomData }
    }

    /// Also declares what a suite needs beside the candidate. Keys that were set stay as they are.
    #[must_use]
    pub fn beside(self, declare: impl FnOnce(Spec) -> Spec) -> Self {
        let spec = self.spec.with(declare);
        let mut settings = spec.defaults();
        self.settings.iter().for_each(|(key, value)| settings.set(key, value.clone()));
        Self { spec, settings, interface: PhantomData }
    }

    /// Sets a key as a scenario would, such as `realize.ot` or `params.weight`.
    ///
    /// # Panics
    /// If the candidate does not declare it.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let is_parameter = self
            .spec
            .parameters()
            .iter()
            .any(|known| Some(known.name) == key.strip_prefix("params."));
        assert!(is_parameter || self.settings.get(key).is_some(), "the candidate has no key {key}");
        self.settings.set(key, value);
        self
    }

    /// Its keys, from which a suite plans it.
    pub fn settings(&self) -> Settings {
        self.settings.clone()
    }

    /// Plans it, and builds its handle for the run in `env`.
    ///
    /// # Panics
    /// If its plan refuses.
    pub fn build(&self, env: &mut Env, args: &I::Args) -> Rc<I::Handle> {
        self.settings().resolve::<I>(args).expect("the candidate's plan refuses").build(env)
    }

    /// A run among servers `1..=n`, none of which is corrupt yet.
    pub fn simulation(&self, n: u16) -> Simulation<'_> {
        Simulation::new(&self.spec, &PartyId::servers(n))
    }

    /// Runs `environment` among `n` honest servers.
    ///
    /// # Panics
    /// If one of them aborts or is left waiting.
    pub fn run_honestly(&self, n: u16, environment: impl FnOnce(&mut Env)) -> RunReport {
        let report = self.simulation(n).run(environment).expect("the candidate has a bug");
        assert!(report.aborts.is_empty(), "an honest run aborts: {:?}", report.aborts);
        assert!(report.waiting.is_empty(), "an honest run stalls: {:?}", report.waiting);
        report
    }

    /// Runs `environment` once for each of the `n` servers and each simple way in which it can
    /// cheat: it equivocates, or changes one field of one message, for all receivers or for one.
    /// `environment` returns whether the honest servers' outputs are sound.
    ///
    /// # Panics
    /// If they are not, or an honest server is blamed.
    pub fn run_with_cheaters(&self, n: u16, environment: impl Fn(&mut Env) -> bool) {
        for cheater in PartyId::servers(n) {
            let victim = PartyId::server(if cheater == PartyId::server(n) { 1 } else { n });
            for (rule, what) in self.ways_to_cheat(victim) {
                let simulation = self.simulation(n).corrupt(&[cheater]).rules(&[rule]);
                let mut is_sound = false;
                let report = simulation
                    .run(|env| is_sound = environment(env))
                    .expect("the candidate has a bug");
                assert!(
                    is_sound,
                    "an honest server accepts a wrong output when server {cheater} {what}"
                );
                let mut blamed = report.aborts.iter().flat_map(|abort| &abort.culprits);
                assert!(
                    blamed.all(|&party| party == cheater),
                    "an honest server is blamed when server {cheater} {what}"
                );
            }
        }
    }

    fn ways_to_cheat(&self, victim: PartyId) -> Vec<(Rule, String)> {
        let mut ways = vec![(Rule::new(Action::Equivocate), "equivocates".to_owned())];
        for message in self.spec.messages() {
            for field in
                message.fields.iter().filter(|field| field.mutations.contains(&Mutation::PlusOne))
            {
                let what = format!("changes `{}` in `{}`", field.name, message.name);
                let mut rule = plus_one(message.name, &field.name);
                ways.push((rule.clone(), what.clone()));
                rule.to = Some(victim.to_string());
                ways.push((rule, format!("{what} for server {victim}")));
            }
        }
        ways
    }
}

pub(super) fn plus_one(message: &str, field: &str) -> Rule {
    Rule::new(Action::Tamper { field: field.into(), with: Mutation::PlusOne }).on(message)
}

/// What the tests of the bundled realizations share.
#[cfg(test)]
pub(super) mod bundled {
    use super::*;

    pub(crate) const CHEATER: PartyId = PartyId::server(2);

    /// Every way to realize the functionalities that `declare` declares.
    pub(crate) fn candidates<I: Interface>(declare: fn(Spec) -> Spec) -> Vec<Candidate<I>> {
        let Candidate { spec, settings, interface } = Candidate::declared(declare);
        let mut all = vec![settings];
        for functionality in spec.functionalities() {
            let with_each = |settings: Settings| {
                functionality.realizations.iter().map(move |choice| {
                    let mut settings = settings.clone();
                    settings.set(&format!("realize.{}", functionality.name), *choice);
                    settings
                })
            };
            all = all.into_iter().flat_map(with_each).collect();
        }
        all.into_iter()
            .map(|settings| Candidate { spec: spec.clone(), settings, interface })
            .collect()
    }

    impl<I: Interface> Candidate<I> {
        pub(crate) fn choice(&self, functionality: &str) -> &str {
            self.settings.choice(&format!("realize.{functionality}"))
        }

        pub(crate) fn is_ideal(&self, functionality: &str) -> bool {
            self.choice(functionality) == "ideal"
        }

        /// A run in which [`CHEATER`] follows `rules`.
        pub(crate) fn run(
            &self,
            n: u16,
            rules: &[Rule],
            environment: impl FnOnce(&mut Env),
        ) -> RunReport {
            self.simulation(n).corrupt(&[CHEATER]).rules(rules).run(environment).unwrap()
        }
    }

    /// The first abort's check and culprit.
    pub(crate) fn cause(report: &RunReport) -> Option<(&str, Option<PartyId>)> {
        report.aborts.first().map(|abort| (&*abort.check, abort.culprit))
    }
}
