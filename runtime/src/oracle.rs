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
    programmed: BTreeMap<Vec<u8>, [u8; 32]>,
    /// The adversary's questions, by their answers.
    asked: BTreeMap<[u8; 32], Vec<u8>>,
}

impl Oracle {
    pub(crate) fn watch(&self) -> Self {
        self.0.borrow_mut().watched = true;
        self.clone()
    }

    pub(crate) fn answer(&self, input: &[u8], to_adversary: bool) -> [u8; 32] {
        let mut table = self.0.borrow_mut();
        let answer = table.programmed.get(input).copied().unwrap_or_else(|| hash(input));
        if table.watched && to_adversary {
            table.asked.insert(answer, input.to_vec());
        }
        answer
    }

    /// The input for which the adversary got `answer`, if it did.
    pub fn preimage(&self, answer: &[u8; 32]) -> Option<Vec<u8>> {
        self.0.borrow().asked.get(answer).cloned()
    }

    /// Makes `input` give what `like` gives. Returns false if the adversary already knows better.
    #[must_use]
    pub fn program(&self, input: &[u8], like: &[u8]) -> bool {
        let (current, wanted) = (self.answer(input, false), self.answer(like, false));
        let mut table = self.0.borrow_mut();
        table.programmed.insert(input.to_vec(), wanted);
        current == wanted || table.asked.get(&current).is_none_or(|asked| asked != input)
    }
}

fn hash(input: &[u8]) -> [u8; 32] {
    blake3::keyed_hash(b"uclab's programmable oracle, v1.", input).into()
}
