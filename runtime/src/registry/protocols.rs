//! The list of all that a runner can run.

use std::any::TypeId;
use std::sync::Arc;

use crate::registry::protocol::Protocol;
use crate::registry::realization::{Interface, Realization};
use crate::spec::attack::Attack;
use crate::spec::declarations::Spec;

/// Adds one realization to a protocol's declarations, if the protocol is built on its interface.
type Addition = Box<dyn Fn(Spec) -> Spec + Send + Sync>;

/// The protocols that a runner knows, and the realizations that have been added to them.
#[derive(Default)]
pub struct Registry {
    protocols: Vec<(Spec, Box<dyn Protocol>)>,
    additions: Vec<Addition>,
    /// Whether their plans may start the programs that a scenario names.
    #[doc(hidden)]
    pub allows_programs: bool,
}

impl Registry {
    /// Adds `protocol`.
    ///
    /// # Panics
    /// If its name is taken.
    #[must_use]
    pub fn with(mut self, protocol: impl Protocol + 'static) -> Self {
        let spec = protocol.spec();
        assert!(self.get(spec.name()).is_none(), "two protocols are called {}", spec.name());
        self.protocols.push((spec, Box::new(protocol)));
        self.apply_additions()
    }

    /// Lets scenarios choose `realization` by its `name`, under every protocol that is built on
    /// the interface `I`, whether that protocol is added before or after.
    ///
    /// # Panics
    /// If another realization of `I` has that name.
    #[must_use]
    pub fn with_realization<I: Interface>(
        mut self,
        name: &'static str,
        realization: impl Realization<I>,
    ) -> Self {
        let realization: Arc<dyn Realization<I>> = Arc::new(realization);
        self.additions.push(Box::new(move |spec| {
            let Some(known) = spec.offered::<I>(name) else {
                let is_used = spec.offers.iter().any(|offer| offer.interface == TypeId::of::<I>());
                return if is_used { spec.offer(name, realization.clone()) } else { spec };
            };
            let is_the_same = Arc::ptr_eq(&known, &realization);
            assert!(is_the_same, "two realizations of `{}` are called {name}", I::KEY);
            spec
        }));
        self.apply_additions()
    }

    /// One addition may bring in the interface of another, so all are tried until none is new.
    fn apply_additions(mut self) -> Self {
        for (spec, _) in &mut self.protocols {
            let mut offered = None;
            while offered != Some(spec.offers.len()) {
                offered = Some(spec.offers.len());
                *spec = self.additions.iter().fold(std::mem::take(spec), |spec, add| add(spec));
            }
        }
        self
    }

    /// Adds an attack of one's own to the protocol called `protocol`.
    ///
    /// # Panics
    /// If there is no such protocol.
    #[must_use]
    pub fn with_attack(mut self, protocol: &str, attack: Attack) -> Self {
        let entry = self.protocols.iter_mut().find(|(spec, _)| spec.name() == protocol);
        let (spec, _) = entry.unwrap_or_else(|| panic!("there is no protocol {protocol}"));
        *spec = spec.clone().attack(attack);
        self
    }

    /// The protocol called `name`.
    pub fn get(&self, name: &str) -> Option<(&Spec, &dyn Protocol)> {
        let (spec, protocol) = self.protocols.iter().find(|(spec, _)| spec.name() == name)?;
        Some((spec, protocol.as_ref()))
    }

    /// Every protocol's declarations.
    #[doc(hidden)]
    pub fn specs(&self) -> impl Iterator<Item = &Spec> {
        self.protocols.iter().map(|(spec, _)| spec)
    }
}
