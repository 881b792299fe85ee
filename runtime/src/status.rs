//! What a signer tells its client when an attempt takes long.

use serde::{Deserialize, Serialize};

use crate::codec::message::Message;

/// The signer is alive, and is held up. In an interactive protocol, those who wait for a silent
/// signer would otherwise look as silent as that one does.
#[derive(Serialize, Deserialize)]
pub(crate) struct StillWaiting {
    /// The numbers of the servers whose messages it lacks. It is empty if the signer waits only for
    /// an ideal functionality.
    pub(crate) servers: Vec<u16>,
}

impl Message for StillWaiting {
    const NAME: &'static str = "still-waiting";
}
