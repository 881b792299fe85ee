//! Functionalities as interfaces that any crate can realize.

use std::any::TypeId;
use std::rc::Rc;
use std::sync::Arc;

use crate::env::environment::Env;
use crate::load::RequestCost;
use crate::spec::declarations::{Layer, Spec};
use crate::spec::settings::{Invalid, Offer, Settings};
use crate::uc::Comparison;

/// A functionality, as the code above it sees it. The implementing type is only a name for it.
pub trait Interface: 'static {
    /// Its key under `[realize]`.
    const KEY: &'static str;
    /// What it is for, in a few words.
    const SUMMARY: &'static str;
    /// What parties call. It is usually a `dyn Trait`.
    type Handle: ?Sized + 'static;
    /// What the code above tells a realization when a scenario is planned, such as the threshold.
    type Args;

    /// Declares what all of its realizations share, such as its checks.
    fn declare(spec: Spec) -> Spec {
        spec
    }
}

/// One way to provide the functionality `I`, which a scenario chooses under `[realize]`.
///
/// 1. Write the parties' code as an implementation of the trait [`Interface::Handle`].
/// 2. In [`Self::declare`], name its messages, checks and keys, and the functionalities below it.
/// 3. In [`Self::plan`], read the keys, [resolve](Settings::resolve) those functionalities, and
///    return a [`Factory`].
/// 4. Register it with [`Registry::with_realization`](crate::registry::Registry::with_realization).
pub trait Realization<I: Interface>: Send + Sync + 'static {
    /// What sets it apart from the others, in a few words.
    fn summary(&self) -> &'static str;

    /// Adds its messages, checks, keys and attacks, and the functionalities that it is built on.
    fn declare(&self, spec: Spec) -> Spec {
        spec
    }

    /// Prepares it for one point of a scenario that has chosen it.
    ///
    /// Whatever must be said about it is said to `settings`: [`Settings::caveat`],
    /// [`Settings::memory`], [`Settings::ideal`] and [`Settings::compare`]. The protocol above
    /// forwards none of that.
    fn plan(&self, settings: &mut Settings, args: &I::Args) -> Result<Factory<I>, Invalid>;
}

type Build<Handle> = dyn Fn(&mut Env) -> Rc<Handle> + Send + Sync;

/// A planned realization. It makes a handle for each run, since runs share no state.
pub struct Factory<I: Interface>(Arc<Build<I::Handle>>);

impl<I: Interface> Factory<I> {
    /// `build` is called in each run, and again after each refresh of the key shares. In a
    /// simulation all parties share the handle that it returns, so that must hold no party's secret.
    pub fn new(build: impl Fn(&mut Env) -> Rc<I::Handle> + Send + Sync + 'static) -> Self {
        Self(Arc::new(build))
    }

    /// The handle for the run in `env`.
    pub fn build(&self, env: &mut Env) -> Rc<I::Handle> {
        (self.0)(env)
    }
}

impl<I: Interface> Clone for Factory<I> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Something that a plan has said about itself.
pub(crate) enum Note {
    Caveat(String),
    Memory(u64),
    RequestCost(Box<dyn Fn(&mut RequestCost) + Send + Sync>),
    /// The key of a functionality that is ideal.
    Ideal(&'static str),
    /// Why it cannot run live.
    SimulationOnly(Invalid),
    /// The worlds of the layer with this name.
    Worlds(&'static str, Arc<dyn Comparison>),
}

fn find<I: Interface>(offers: &[Offer], name: &str) -> Option<Arc<dyn Realization<I>>> {
    let is_wanted = |offer: &&Offer| offer.interface == TypeId::of::<I>() && offer.name == name;
    offers.iter().find(is_wanted)?.realization.downcast_ref().cloned()
}

impl Spec {
    /// Declares the functionality `I`, with `realization` as one of its choices. The first to be
    /// declared is the default.
    #[must_use]
    pub fn realization<I: Interface>(
        self,
        name: &'static str,
        realization: impl Realization<I>,
    ) -> Self {
        if self.offered::<I>(name).is_some() {
            self
        } else {
            self.offer(name, Arc::new(realization))
        }
    }

    pub(crate) fn offered<I: Interface>(&self, name: &str) -> Option<Arc<dyn Realization<I>>> {
        find(&self.offers, name)
    }

    pub(crate) fn offer<I: Interface>(
        mut self,
        name: &'static str,
        realization: Arc<dyn Realization<I>>,
    ) -> Self {
        self.list_realization([I::KEY, I::SUMMARY], [name, realization.summary()]);
        let erased = Arc::new(realization.clone());
        self.offers.push(Offer { interface: TypeId::of::<I>(), name, realization: erased });
        realization.declare(I::declare(self))
    }
}

/// What a plan can ask and say about realizations.
impl Settings {
    /// Plans the realization of `I` that the scenario has chosen.
    pub fn resolve<I: Interface>(&mut self, args: &I::Args) -> Result<Factory<I>, Invalid> {
        let key = format!("realize.{}", I::KEY);
        let name = self.get(&key).and_then(|name| name.as_str()).unwrap_or_default().to_owned();
        match find::<I>(&self.offers, &name) {
            Some(realization) => realization.plan(self, args),
            None => Err(self.not_offered::<I>(&key, &name)),
        }
    }

    fn not_offered<I: Interface>(&self, key: &str, name: &str) -> Invalid {
        let interface = std::any::type_name::<I>();
        let offers = self.offers.iter().filter(|offer| offer.interface == TypeId::of::<I>());
        let names = Vec::from_iter(offers.map(|offer| offer.name));
        if names.is_empty() {
            let cause = format!("the plan needs {interface}, which nothing has declared");
            let help = "add the `declare` of its module to the spec, with `Spec::with`";
            return Invalid::new(key, cause, help);
        }
        let cause = format!("`{name}` is not registered for {interface}, which these keys need");
        Invalid::new(
            key,
            cause,
            format!("register it for that too, or choose from {}", names.join(", ")),
        )
    }

    fn say(&self, note: Note) {
        self.note(|usage| usage.notes.push(Box::new(note)));
    }

    /// Adds a warning to every result, such as that the parameters are a toy's.
    pub fn caveat(&self, text: impl Into<String>) {
        self.say(Note::Caveat(text.into()));
    }

    /// Adds so many bytes to the estimate of what one run needs.
    pub fn memory(&self, bytes: u64) {
        self.say(Note::Memory(bytes));
    }

    /// Adds to the estimate of what one request of a workload takes.
    pub fn request_cost(&self, add: impl Fn(&mut RequestCost) + Send + Sync + 'static) {
        self.say(Note::RequestCost(Box::new(add)));
    }

    /// Says that the chosen realization of `I` is ideal. Every result lists it then, and a live run
    /// refuses it unless the protocol [allows a dealer](Spec::dealer_for) for it.
    pub fn ideal<I: Interface>(&self) {
        self.say(Note::Ideal(I::KEY));
    }

    /// Refuses live runs with `error`.
    pub fn simulation_only(&self, error: Invalid) {
        self.say(Note::SimulationOnly(error));
    }

    /// Supplies the worlds of a `layer` that was declared with [`Spec::lower_layer`].
    pub fn compare(&self, layer: &Layer, worlds: impl Comparison + 'static) {
        self.say(Note::Worlds(layer.name, Arc::new(worlds)));
    }
}
