use std::any::TypeId;

use serde::Serialize;

use crate::abort::{BUILT_IN, Check, Requirement};
use crate::codec::atom::{Atom, Mutation};
use crate::codec::message::Message;
use crate::codec::shape::{KnownAtom, Shape};
use crate::spec::attack::{Attack, Finding};
use crate::spec::parameter::Parameter;
use crate::spec::settings::{Offer, Settings};

/// What a protocol declares. Declaring a thing again changes nothing, so that every building
/// block can declare all that it uses.
#[derive(Clone, Default, Serialize)]
pub struct Spec {
    name: &'static str,
    summary: &'static str,
    phases: Vec<&'static str>,
    parameters: Vec<Parameter>,
    request_keys: Vec<Parameter>,
    functionalities: Vec<Functionality>,
    messages: Vec<MessageSpec>,
    checks: Vec<CheckSpec>,
    attacks: Vec<Attack>,
    findings: Vec<Finding>,
    layers: Vec<Layer>,
    /// How many of `layers`, from the first on, are the protocol's own.
    #[serde(skip)]
    own_layers: usize,
    #[serde(skip)]
    pub(crate) offers: Vec<Offer>,
    #[serde(skip)]
    one_time_phases: Vec<&'static str>,
    #[serde(skip)]
    has_deployment: bool,
    #[serde(skip)]
    has_open_names: bool,
    #[serde(skip)]
    dealt: Vec<&'static str>,
    #[serde(skip)]
    atoms: Vec<KnownAtom>,
}

/// A key under `[realize]`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Functionality {
    /// The key, and the name under which results list it when it is ideal.
    pub name: &'static str,
    /// What it does, and what its realizations are.
    pub summary: String,
    /// Its realizations. The first is the default.
    pub realizations: Vec<&'static str>,
}

/// A functionality whose protocol can be compared with its ideal world.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Layer {
    /// Its name.
    pub name: &'static str,
    /// What is compared with what.
    pub summary: &'static str,
    /// The keys that the comparison sets. The first makes this layer real, and the others make
    /// those below it ideal.
    pub settings: &'static [(&'static str, &'static str)],
}

impl Layer {
    /// `settings` make this layer real, and those below it ideal.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        settings: &'static [(&str, &str)],
    ) -> Self {
        Self { name, summary, settings }
    }
}

/// A message that parties may send.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct MessageSpec {
    /// Its name.
    pub name: &'static str,
    /// The fields that a rule can tamper with.
    pub fields: Vec<Field>,
    /// A raw message has none.
    #[serde(skip)]
    pub(crate) shape: Option<Shape>,
    #[serde(skip)]
    type_id: TypeId,
}

/// A field of a message.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Field {
    /// Its dotted path.
    pub name: String,
    /// The name of its type.
    pub kind: &'static str,
    /// The mutations that apply to it.
    #[serde(rename = "with", serialize_with = "mutation_names")]
    pub mutations: &'static [Mutation],
}

fn mutation_names<S: serde::Serializer>(all: &[Mutation], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(all.iter().map(|mutation| mutation.name()))
}

/// A [`Check`] or a [`Requirement`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckSpec {
    /// Its name.
    pub name: &'static str,
    /// What it ensures.
    pub summary: &'static str,
    /// Whether a scenario can switch it off.
    pub skippable: bool,
}

/// Appends `item`, unless one of its name is there.
fn declare<T>(all: &mut Vec<T>, item: T, name: fn(&T) -> &str) {
    if all.iter().all(|known| name(known) != name(&item)) {
        all.push(item);
    }
}

/// Declaring.
impl Spec {
    /// A protocol with the runtime's own checks and nothing else.
    pub fn new(name: &'static str, summary: &'static str) -> Self {
        BUILT_IN.iter().fold(Self { name, summary, ..Self::default() }, Self::requirement)
    }

    /// Adds the declarations of a building block.
    #[must_use]
    pub fn with(self, block: impl FnOnce(Self) -> Self) -> Self {
        block(self)
    }

    /// Declares a phase.
    #[must_use]
    pub fn phase(mut self, name: &'static str) -> Self {
        declare(&mut self.phases, name, |name| name);
        self
    }

    /// Declares a phase that is paid for once, however many requests follow, such as key
    /// generation. A workload's cost per request leaves it out.
    #[must_use]
    pub fn one_time_phase(mut self, name: &'static str) -> Self {
        declare(&mut self.one_time_phases, name, |name| name);
        self.phase(name)
    }

    /// Declares that its runs hand a [`Deployment`](crate::deployment::Deployment) to
    /// [`Env::drive`](crate::Env::drive). It then has the phases `warmup` and `load`, and the
    /// message `still-waiting`, by which a signer tells a workload's client what holds it up.
    #[must_use]
    pub fn deployment(self) -> Self {
        let spec = Self { has_deployment: true, ..self };
        spec.one_time_phase("warmup").phase("load").message::<crate::status::StillWaiting>()
    }

    /// Declares that in a live run, a trusted dealer process may stand in for this functionality.
    #[must_use]
    pub fn dealer_for(mut self, functionality: &'static str) -> Self {
        declare(&mut self.dealt, functionality, |name| name);
        self
    }

    /// Declares a key under `[params]` that is read by its name. [`Self::key`] also gives it a type.
    #[must_use]
    pub fn parameter(mut self, parameter: Parameter) -> Self {
        declare(&mut self.parameters, parameter, |parameter| parameter.name);
        self
    }

    /// Declares a key of `[[request]]`. `N` in its name stands for a number.
    #[must_use]
    pub fn request_key(mut self, key: Parameter) -> Self {
        declare(&mut self.request_keys, key, |key| key.name);
        self
    }

    /// Declares something that the protocol's referee can confirm.
    #[must_use]
    pub fn finding(mut self, finding: Finding) -> Self {
        declare(&mut self.findings, finding, |finding| finding.name);
        self
    }

    /// Declares a layer for `uclab distinguish`, whose worlds come from
    /// [`Experiment::comparison`](crate::registry::Experiment::comparison). The first is the
    /// protocol's top one.
    #[must_use]
    pub fn layer(mut self, layer: Layer) -> Self {
        if self.layers.iter().all(|known| known.name != layer.name) {
            self.layers.insert(self.own_layers, layer);
            self.own_layers += 1;
        }
        self
    }

    /// Declares the layer of a realization, whose worlds come from its plan through
    /// [`Settings::compare`]. A scenario chooses it by name, with `distinguish.layer`.
    #[must_use]
    pub fn lower_layer(mut self, layer: Layer) -> Self {
        declare(&mut self.layers, layer, |layer| layer.name);
        self
    }

    /// Declares an attack that scenarios can name.
    #[must_use]
    pub fn attack(mut self, attack: Attack) -> Self {
        declare(&mut self.attacks, attack, |attack| attack.name);
        self
    }

    /// Lists the realization `name` under the key `realize.{key}`. Each has its summary beside it.
    pub(crate) fn list_realization(&mut self, key: [&'static str; 2], own: [&'static str; 2]) {
        let ([key, purpose], [name, summary]) = (key, own);
        let new = Functionality { name: key, summary: purpose.into(), realizations: Vec::new() };
        declare(&mut self.functionalities, new, |functionality| functionality.name);
        for listed in self.functionalities.iter_mut().filter(|listed| listed.name == key) {
            if !listed.realizations.contains(&name) {
                listed.realizations.push(name);
                listed.summary += &format!(". `{name}`: {summary}");
            }
        }
    }

    /// Declares a point or scalar type, before the messages that contain it.
    #[must_use]
    pub fn atom<A: Atom>(mut self) -> Self {
        declare(&mut self.atoms, KnownAtom::of::<A>(), KnownAtom::name);
        self
    }

    /// Declares a message that parties send, to each other or to an ideal functionality.
    ///
    /// # Panics
    /// If another type has its name, or it contains an atom that is not yet declared.
    #[must_use]
    pub fn message<M: Message>(mut self) -> Self {
        let (name, type_id) = (M::NAME, TypeId::of::<M>());
        if let Some(known) = self.messages.iter().find(|known| known.name == name) {
            assert!(known.type_id == type_id, "two message types are called {name}");
            return self;
        }
        let shape = Shape::of::<M>(&self.atoms)
            .unwrap_or_else(|error| panic!("declare the atoms of {name} before it: {error}"));
        let fields = shape.leaves().into_iter().map(|(name, leaf)| Field {
            name,
            kind: leaf.kind,
            mutations: leaf.mutations,
        });
        let fields = fields.collect();
        self.messages.push(MessageSpec { name, fields, shape: Some(shape), type_id });
        self
    }

    /// Declares a message for [`Ctx::send_raw`](crate::Ctx::send_raw). It has no fields, so rules
    /// tamper with it by offset.
    ///
    /// # Panics
    /// If a message type or the runtime has its name.
    #[must_use]
    pub fn raw_message(mut self, name: &'static str) -> Self {
        let type_id = TypeId::of::<[u8]>();
        let is_taken = |known: &MessageSpec| known.name == name && known.type_id != type_id;
        let is_free = !crate::names::is_reserved(name) && !self.messages.iter().any(is_taken);
        assert!(is_free, "another message is called {name}");
        let message = MessageSpec { name, fields: Vec::new(), shape: None, type_id };
        declare(&mut self.messages, message, |message| message.name);
        self
    }

    /// Declares that parties make up the names of their raw messages and their checks as they run.
    #[doc(hidden)]
    #[must_use]
    pub fn open_names(self) -> Self {
        Self { has_open_names: true, ..self }
    }

    /// Declares a check that a scenario can switch off.
    #[must_use]
    pub fn check(self, check: &Check) -> Self {
        self.guard(check, true)
    }

    /// Declares a check that cannot be switched off.
    #[must_use]
    pub fn requirement(self, requirement: &Requirement) -> Self {
        self.guard(&requirement.0, false)
    }

    fn guard(mut self, &Check { name, summary }: &Check, skippable: bool) -> Self {
        declare(&mut self.checks, CheckSpec { name, summary, skippable }, |check| check.name);
        self
    }
}

/// Reading.
impl Spec {
    /// The protocol's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// One line about it.
    #[doc(hidden)]
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Its phases.
    #[doc(hidden)]
    pub fn phases(&self) -> &[&'static str] {
        &self.phases
    }

    /// Its parameters.
    #[doc(hidden)]
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The keys of its scripted requests.
    #[doc(hidden)]
    pub fn request_keys(&self) -> &[Parameter] {
        &self.request_keys
    }

    /// What its referee can confirm.
    #[doc(hidden)]
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The layers that have an ideal world.
    #[doc(hidden)]
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The layer of the protocol itself, if it has an ideal world.
    #[doc(hidden)]
    pub fn top_layer(&self) -> Option<&Layer> {
        self.layers[..self.own_layers].first()
    }

    /// Its attacks.
    #[doc(hidden)]
    pub fn attacks(&self) -> &[Attack] {
        &self.attacks
    }

    /// Its functionalities.
    #[doc(hidden)]
    pub fn functionalities(&self) -> &[Functionality] {
        &self.functionalities
    }

    /// Its messages.
    #[doc(hidden)]
    pub fn messages(&self) -> &[MessageSpec] {
        &self.messages
    }

    /// Its checks and requirements.
    #[doc(hidden)]
    pub fn checks(&self) -> &[CheckSpec] {
        &self.checks
    }

    /// The settings in which every declared key has its default, if it has a fixed one.
    pub fn defaults(&self) -> Settings {
        let mut settings = Settings::default();
        settings.offers = self.offers.clone().into();
        for Parameter { name, default, .. } in &self.parameters {
            if let Some(default) = default {
                settings.set(&format!("params.{name}"), default.clone());
            }
        }
        for Functionality { name, realizations, .. } in &self.functionalities {
            settings.set(&format!("realize.{name}"), realizations[0]);
        }
        settings
    }

    /// Whether it has declared a [deployment](Self::deployment).
    #[doc(hidden)]
    pub fn has_deployment(&self) -> bool {
        self.has_deployment
    }

    /// Whether a dealer process may stand in for `functionality`.
    #[doc(hidden)]
    pub fn has_dealer_for(&self, functionality: &str) -> bool {
        self.dealt.contains(&functionality)
    }

    /// Whether its messages and checks may have [any names](Self::open_names).
    #[doc(hidden)]
    pub fn has_open_names(&self) -> bool {
        self.has_open_names
    }

    pub(crate) fn is_one_time(&self, phase: &str) -> bool {
        self.one_time_phases.contains(&phase)
    }

    pub(crate) fn declares(&self, message: &str) -> bool {
        // A message's name is mostly the very constant that was declared, which is quick to see.
        let names = || self.messages.iter().map(|known| known.name);
        names().any(|name| std::ptr::eq(name, message))
            || names().any(|name| name == message)
            || self.has_open_names
    }
}
