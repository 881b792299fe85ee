//! The random oracle.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A run's random oracle, behind [`Ctx::oracle`](crate::Ctx::oracle). A simulator can watch what
/// the adversary asks it, and program it.
#[derive(Clone, Default)]
pub struct Oracle(Rc<RefCell<Table>>);

#[derive(Default)]
struct Table {
    watched: bool,
    hosted_watched: bool,
    programmed: BTreeMap<Vec<u8>, [u8; 32]>,
    /// The adversary's questions, by their answers.
    asked: BTreeMap<[u8; 32], Vec<u8>>,
}

impl Oracle {
    pub(crate) fn watch(&self) -> Self {
        self.0.borrow_mut().watched = true;
        self.clone()
    }

    /// Remembers the questions of the honest code that the simulator hosts, too.
    #[must_use]
    pub fn watch_hosted(self) -> Self {
        self.0.borrow_mut().hosted_watched = true;
        self
    }

    pub(crate) fn answer(&self, input: &[u8], to_adversary: bool) -> [u8; 32] {
        let (answer, mut table) = (self.peek(input), self.0.borrow_mut());
        if table.watched && (to_adversary || table.hosted_watched) {
            table.asked.insert(answer, input.to_vec());
        }
        answer
    }

    fn peek(&self, input: &[u8]) -> [u8; 32] {
        self.0.borrow().programmed.get(input).copied().unwrap_or_else(|| hash(input))
    }

    /// The watched question that gave `answer`, if there was one.
    pub fn preimage(&self, answer: &[u8; 32]) -> Option<Vec<u8>> {
        self.0.borrow().asked.get(answer).cloned()
    }

    /// Makes `input` give what `like` gives. Returns false if the adversary already knows better.
    #[must_use]
    pub fn program(&self, input: &[u8], like: &[u8]) -> bool {
        let (current, wanted) = (self.peek(input), self.peek(like));
        let mut table = self.0.borrow_mut();
        table.programmed.insert(input.to_vec(), wanted);
        current == wanted || table.asked.get(&current).is_none_or(|asked| asked != input)
    }
}

fn hash(input: &[u8]) -> [u8; 32] {
    blake3::keyed_hash(b"uclab's programmable oracle, v1.", input).into()
}
