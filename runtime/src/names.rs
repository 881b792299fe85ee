//! Names of messages and checks that only a run brings to light.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::codec::message::Message;
use crate::packet::ABORT_NOTICE;
use crate::status::StillWaiting;

const MOST_NAMES: usize = 4096;
const MOST_BYTES: usize = 64;

/// `name`, kept for as long as the process lives. That is why their number and length are bounded.
/// The error completes a sentence that begins with the name.
pub fn intern(name: &str) -> Result<&'static str, String> {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    if !(1..=MOST_BYTES).contains(&name.len()) || name.contains(char::is_control) {
        return Err(format!("must have 1 to {MOST_BYTES} bytes, and no control character"));
    }
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if !names.contains(name) && names.len() < MOST_NAMES {
        names.insert(name.to_owned().leak());
    }
    let too_many =
        || format!("must be one of at most {MOST_NAMES} names; put counters in the data");
    names.get(name).copied().ok_or_else(too_many)
}

/// Whether the runtime has a message of this `name` itself.
pub fn is_reserved(name: &str) -> bool {
    [ABORT_NOTICE, StillWaiting::NAME].contains(&name)
}
