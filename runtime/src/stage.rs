//! Handles for functionalities of several rounds. Sending is eager and receiving is lazy, so a
//! caller can run the rounds of several functionalities side by side.

use std::pin::Pin;

use crate::abort::Abort;

/// A result that still has to be received. Nothing happens until it is awaited.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, Abort>> + 'a>>;

/// A party's next move in a functionality. Taking it consumes it, so it cannot be made twice.
#[must_use]
pub struct Step<'a, Input, Output>(Box<dyn FnOnce(Input) -> Result<Output, Abort> + 'a>);

impl<'a, Input, Output> Step<'a, Input, Output> {
    /// The step that runs `action`.
    pub fn new(action: impl FnOnce(Input) -> Result<Output, Abort> + 'a) -> Self {
        Self(Box::new(action))
    }

    /// Makes the move.
    pub fn take(self, input: Input) -> Result<Output, Abort> {
        (self.0)(input)
    }
}
