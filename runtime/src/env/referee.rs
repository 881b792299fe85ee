//! What the environment knows of the adversary, and what it lends to simulators.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use crate::registry::Finding;
use crate::uc::{Hooks, Oracle};
use crate::{Check, PartyId};

use super::Env;

impl Env<'_> {
    /// Whether the adversary controls `party`.
    pub fn is_corrupt(&self, party: PartyId) -> bool {
        self.kernel.world.corrupt.contains(&party)
    }

    /// Takes the evidence of type `T` that the attack has handed over so far.
    pub fn claims<T: Any>(&mut self) -> Vec<T> {
        let claims = &mut self.kernel.world.port.borrow_mut().claims;
        let claims = claims.extract_if(.., |claim| claim.is::<T>());
        claims.filter_map(|claim| Some(*claim.downcast().ok()?)).collect()
    }

    /// Records, as the referee, a win of the adversary or damage to an honest party.
    pub fn confirm(&mut self, finding: Finding) {
        if self.kernel.spec.findings().iter().all(|known| known.name != finding.name) {
            self.kernel.world.bug(format_args!("the finding {} is undeclared", finding.name));
        }
        if finding.is_win { &mut self.wins } else { &mut self.damage }.insert(finding.name);
    }

    /// Whether this environment sees every party's output, and so can judge the run. That is so in
    /// every simulation, and in no live run.
    pub fn can_referee(&self) -> bool {
        self.kernel.world.live.is_none()
    }

    /// Whether there is a corrupt party or an attack.
    pub fn has_adversary(&self) -> bool {
        let world = &self.kernel.world;
        !world.corrupt.is_empty() || world.attack.borrow().is_some()
    }

    /// The corrupt parties, in rising order.
    pub fn corrupt(&self) -> Vec<PartyId> {
        self.kernel.world.corrupt.iter().copied().collect()
    }

    /// Whether the scenario has switched `check` off.
    pub fn skips(&self, check: &Check) -> bool {
        self.kernel.world.skips(check)
    }

    /// For a simulator: from now on, `hooks` see and may change what the hosted code does.
    pub fn host<H: Hooks + 'static>(&mut self, hooks: H) -> Rc<RefCell<H>> {
        let hooks = Rc::new(RefCell::new(hooks));
        self.kernel.world.hooks.replace(Some(hooks.clone()));
        hooks
    }

    /// For a simulator: the random oracle, which from now on remembers the adversary's questions.
    pub fn oracle(&self) -> Oracle {
        self.kernel.world.oracle.watch()
    }
}
