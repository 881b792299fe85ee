//! A protocol together with the tree of realizations that a scenario has put under it.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::env::environment::Env;
use crate::load::RequestCost;
use crate::party::PartyId;
use crate::registry::protocol::{Experiment, Protocol};
use crate::registry::realization::Note;
use crate::spec::declarations::Spec;
use crate::spec::settings::{Invalid, Settings, Usage};
use crate::uc::{Comparison, Observation, Side};

/// An experiment that also speaks for every realization that its plan has resolved.
pub struct Planned {
    experiment: Box<dyn Experiment>,
    notes: Vec<Note>,
}

impl Planned {
    /// Plans `protocol` with the realizations in `spec`. Returns also what became of the keys.
    pub fn new(
        spec: &Spec,
        protocol: &dyn Protocol,
        settings: &mut Settings,
    ) -> Result<(Self, Usage), Invalid> {
        settings.offers = spec.offers.clone().into();
        let (experiment, mut usage) = settings.watch(|settings| protocol.plan(settings));
        let notes = usage.notes.drain(..).filter_map(|note| Some(*note.downcast().ok()?)).collect();
        Ok((Self { experiment: experiment?, notes }, usage))
    }

    /// The functionalities whose chosen realization is ideal.
    pub fn ideal(&self) -> BTreeSet<&'static str> {
        let key = |note: &Note| if let Note::Ideal(key) = note { Some(*key) } else { None };
        self.notes.iter().filter_map(key).collect()
    }
}

struct SharedWorlds(Arc<dyn Comparison>);

impl Comparison for SharedWorlds {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        self.0.observe(side, env)
    }
}

impl Experiment for Planned {
    fn parties(&self) -> Vec<PartyId> {
        self.experiment.parties()
    }

    fn memory(&self) -> u64 {
        let bytes = |note: &Note| if let Note::Memory(bytes) = note { *bytes } else { 0 };
        self.notes.iter().map(bytes).fold(self.experiment.memory(), u64::saturating_add)
    }

    fn report_memory(&self) -> u64 {
        self.experiment.report_memory()
    }

    fn messages(&self) -> u64 {
        self.experiment.messages()
    }

    fn request_cost(&self) -> RequestCost {
        let mut cost = self.experiment.request_cost();
        for note in &self.notes {
            if let Note::RequestCost(add) = note {
                add(&mut cost);
            }
        }
        cost
    }

    fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        for note in &self.notes {
            // A functionality may be resolved in several places of the tree.
            if let Note::Caveat(text) = note
                && !caveats.contains(text)
            {
                caveats.push(text.clone());
            }
        }
        [caveats, self.experiment.caveats()].concat()
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.experiment.tolerates(corrupt)
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        for note in &self.notes {
            if let Note::SimulationOnly(error) = note {
                return Err(error.clone());
            }
        }
        self.experiment.admit_live()
    }

    fn comparison(&self, layer: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        for note in &self.notes {
            if let Note::Worlds(name, worlds) = note
                && *name == layer
            {
                return Ok(Box::new(SharedWorlds(worlds.clone())));
            }
        }
        self.experiment.comparison(layer)
    }

    fn run(&self, env: &mut Env) {
        env.ideal.extend(self.ideal());
        self.experiment.run(env);
    }
}
