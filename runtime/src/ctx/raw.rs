//! Mail as plain bytes, for code that was written for another network and sorts its mail itself.

use std::panic::Location;

use crate::ctx::context::Ctx;
use crate::host::mailbox::Senders;
use crate::host::steps::Step;
use crate::packet::{ANY_RAW_MESSAGE, Packet};
use crate::party::PartyId;

/// What [`Ctx::recv_raw`] returns.
#[non_exhaustive]
pub struct RawMessage {
    /// The sender.
    pub from: PartyId,
    /// The name that the sender gave it.
    pub name: &'static str,
    /// Exactly what was sent, unless the adversary has changed it.
    pub bytes: Vec<u8>,
}

impl Ctx {
    /// Sends `bytes` as they are to each receiver, under a `name` from
    /// [`Spec::raw_message`](crate::registry::Spec::raw_message). Only [`Self::recv_raw`] sees them.
    pub fn send_raw(&self, receivers: &[PartyId], name: &'static str, bytes: &[u8]) {
        self.post(receivers, name, bytes, true);
    }

    /// Waits for the next raw message in this session, whatever its name and its sender. No party's
    /// abort ends this wait.
    ///
    /// Such code reads messages of later rounds before it has a use for them. So what it sends next
    /// counts as an answer to the last message alone, and not to all that it has read.
    #[track_caller]
    pub fn recv_raw(&self) -> impl Future<Output = RawMessage> {
        let taken = self.take_mail(ANY_RAW_MESSAGE, Senders::Any, Location::caller());
        async {
            let packets = taken.await.expect("no abort ends a wait for anyone");
            let Packet { from, name, depth, ref payload, .. } = packets[0];
            self.host.take_step(&self.session, Step::Received(name), 1);
            self.branch.depth().set(depth);
            self.host.work.borrow_mut().reach(depth);
            self.host.unmetered(|| RawMessage { from, name, bytes: payload.to_vec() })
        }
    }
}
