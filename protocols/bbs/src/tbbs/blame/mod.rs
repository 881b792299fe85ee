//! After a bad signature, the client asks each signer to account for its part.
//!
//! Only two signers know their shares of a cross term, so that one has added something looks the
//! same as that the other has subtracted it. What the client gets is a culprit, or a pair of which
//! one cheats, and that is enough to retry. Nothing is signed, so it convinces nobody else.
//!
//! **The design is uclab's own, and its privacy is unproved.** A signer cannot tell that a signature
//! has failed, so a client may ask about every one.

mod answer;
mod round;
mod verdict;

pub(super) use round::{Blame, declare};
