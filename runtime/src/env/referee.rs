//! What the environment knows of the adversary, and what it lends to simulators.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use crate::abort::Check;
use crate::decision::Hooks;
use crate::env::environment::Env;
use crate::oracle::Oracle;
use crate::outputs::Outputs;
use crate::party::PartyId;
use crate::spec::attack::Finding;

impl Env<'_> {
    /// Whether the adversary controls `party` at present.
    pub fn is_corrupt(&self, party: PartyId) -> bool {
        self.kernel.run.is_corrupt(party)
    }

    /// Takes the evidence of type `T` that the attack has handed over so far.
    pub fn claims<T: Any>(&mut self) -> Vec<T> {
        let Some(attack) = &self.kernel.threat.attack else { return Vec::new() };
        let claims = &mut attack.port.borrow_mut().claims;
        let claims = claims.extract_if(.., |claim| claim.is::<T>());
        claims.filter_map(|claim| Some(*claim.downcast().ok()?)).collect()
    }

    /// Records, as the referee, a win of the adversary or damage to an honest party.
    pub fn confirm(&mut self, finding: Finding) {
        if self.kernel.spec.findings().iter().all(|known| known.name != finding.name) {
            self.kernel.run.bug(format_args!("the finding {} is undeclared", finding.name));
        }
        if finding.is_win { &mut self.wins } else { &mut self.damage }.insert(finding.name);
    }

    /// Whether the run has an attack, or a party that is corrupt at some time.
    pub fn has_adversary(&self) -> bool {
        let threat = &self.kernel.threat;
        threat.attack.is_some() || !threat.ever_corrupt.is_empty() || !threat.moves.is_empty()
    }

    /// Says that each party keeps its own of `outputs`, in place of any earlier value of this type.
    /// When a party becomes corrupt, the attack gets a copy through
    /// [`Adversary::decide`](crate::adversary::Adversary::decide).
    pub fn keep_state<T: Clone + 'static>(&mut self, outputs: &Outputs<T>) {
        if !self.kernel.threat.moves.is_empty() {
            let outputs = outputs.clone();
            let copy = move |party| Some(Box::new(outputs.get(party)?.clone()) as Box<dyn Any>);
            self.kernel.threat.kept_states.insert(std::any::type_name::<T>(), Box::new(copy));
        }
    }

    /// The corrupt parties, in rising order.
    pub fn corrupt(&self) -> Vec<PartyId> {
        self.kernel.run.corrupt.borrow().iter().copied().collect()
    }

    /// Whether the scenario has switched `check` off.
    pub fn skips(&self, check: &Check) -> bool {
        self.kernel.run.skips(check)
    }

    /// For a simulator: from now on, `hooks` see and may change what the hosted code does.
    pub fn host<H: Hooks + 'static>(&mut self, hooks: H) -> Rc<RefCell<H>> {
        let hooks = Rc::new(RefCell::new(hooks));
        self.kernel.run.hooks.replace(Some(hooks.clone()));
        hooks
    }

    /// For a simulator: the random oracle, which from now on remembers the adversary's questions.
    pub fn oracle(&self) -> Oracle {
        self.kernel.run.oracle.watch()
    }
}
