use std::future::poll_fn;
use std::panic::Location;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::abort::{Abort, MALFORMED_MESSAGE};
use crate::codec;
use crate::codec::message::Message;
use crate::ctx::context::Ctx;
use crate::host::machine::{Effect, Host};
use crate::host::mailbox::{Senders, Wait};
use crate::host::steps::Step;
use crate::packet::Packet;
use crate::party::PartyId;

impl Ctx {
    /// Sends `message` over the private, authenticated channel to `to`. It does not wait. A message
    /// that the [`Spec`](crate::registry::Spec) does not declare, or one above
    /// [`codec::MAX_MESSAGE_BYTES`], is a bug that voids the run.
    pub fn send<M: Message>(&self, to: PartyId, message: &M) -> Result<(), Abort> {
        self.send_all(&[to], message)
    }

    /// Sends `message` to each receiver. It is no broadcast: a cheater can send different ones.
    pub fn send_all<M: Message>(&self, receivers: &[PartyId], message: &M) -> Result<(), Abort> {
        let ideal_call = receivers.iter().all(|to| to.is_trusted());
        let payload = self.host.free_if(ideal_call, || codec::encode(message));
        self.post(receivers, M::NAME, payload, false);
        Ok(())
    }

    pub(super) fn post(
        &self,
        receivers: &[PartyId],
        name: &'static str,
        bytes: impl Into<Rc<[u8]>>,
        is_raw: bool,
    ) {
        self.host.charge_open_spans();
        self.host.unmetered(|| {
            let payload = bytes.into();
            for &to in receivers {
                let hops =
                    u32::from(!(to.is_trusted() || self.me().is_trusted() || to == self.me()));
                self.host.act(Effect::Send(Packet {
                    depth: self.branch.depth().get() + hops,
                    from_twin: self.host.twin,
                    is_raw,
                    ..Packet::new([self.me(), to], self.session.clone(), name, payload.clone())
                }));
            }
        });
        self.host.take_step(&self.session, Step::Sent(name), 1);
    }

    /// Waits for the next `M` from `from` in this session.
    #[track_caller]
    pub fn recv<M: Message>(&self, from: PartyId) -> impl Future<Output = Result<M, Abort>> {
        let received = self.receive(Senders::All(vec![from]), Location::caller());
        async { Ok(received.await?.swap_remove(0).1) }
    }

    /// Waits for one `M` from each sender, and returns them in rising order of senders. The party
    /// wakes once, and decodes them all then.
    #[track_caller]
    pub fn gather<'a, M: Message>(
        &'a self,
        senders: &[PartyId],
    ) -> impl Future<Output = Result<Vec<(PartyId, M)>, Abort>> + use<'a, M> {
        let mut senders = senders.to_vec();
        senders.sort_unstable();
        senders.dedup();
        self.receive(Senders::All(senders), Location::caller())
    }

    /// Waits for the first `M` to arrive from anyone, member of the session or not. No party's
    /// abort ends this wait.
    #[track_caller]
    pub fn recv_any<M: Message>(&self) -> impl Future<Output = Result<(PartyId, M), Abort>> {
        let received = self.receive(Senders::Any, Location::caller());
        async { Ok(received.await?.swap_remove(0)) }
    }

    /// Calls an ideal functionality and waits for its answer.
    #[track_caller]
    pub fn call<'a, M: Message, R: Message>(
        &'a self,
        functionality: PartyId,
        call: &M,
    ) -> impl Future<Output = Result<R, Abort>> + use<'a, M, R> {
        let (sent, answer) = (self.send(functionality, call), self.recv(functionality));
        async move {
            sent?;
            answer.await
        }
    }

    /// Decodes a value that `from` sent inside a message, and blames it if that fails.
    pub fn decode<T: DeserializeOwned>(&self, from: PartyId, bytes: &[u8]) -> Result<T, Abort> {
        let culprit = Some(from).filter(|from| !from.is_trusted());
        self.require(&MALFORMED_MESSAGE, codec::decode(bytes), culprit)
    }

    /// Waits for the packets called `name` from `senders`. The wait is at the place `at` in the code.
    pub(super) async fn take_mail(
        &self,
        name: &'static str,
        senders: Senders,
        at: &'static Location<'static>,
    ) -> Result<Vec<Packet>, Abort> {
        let host = &*self.host;
        let wait = Wait { session: self.session.clone(), name, senders, at };
        let registered = Registered { host, wait: Rc::new(wait) };
        poll_fn(|cx| {
            host.unmetered(|| {
                let mut mailboxes = host.mailboxes.borrow_mut();
                mailboxes.entry(self.session.job).or_default().poll(&registered.wait, cx.waker())
            })
        })
        .await
    }

    async fn receive<M: Message>(
        &self,
        senders: Senders,
        at: &'static Location<'static>,
    ) -> Result<Vec<(PartyId, M)>, Abort> {
        let (host, packets) = (&*self.host, self.take_mail(M::NAME, senders, at).await?);
        if host.run.meter.is_some() {
            host.unmetered(|| packets.iter().for_each(|packet| warm(&packet.payload)));
        }
        host.take_step(&self.session, Step::Received(M::NAME), packets.len() as u64);
        let depth = packets.iter().map(|packet| packet.depth).max().unwrap_or(0);
        self.branch.reach(depth);
        host.work.borrow_mut().reach(depth);
        let decode = |Packet { from, payload, .. }: &Packet| {
            Ok((*from, host.free_if(from.is_trusted(), || self.decode(*from, payload))?))
        };
        let messages = Abort::collect(packets.iter().map(decode));
        host.unmetered(|| drop(packets));
        messages
    }
}

/// Brings a payload's start into the cache, where a real party's socket would have just put it.
/// Here the other parties have pushed it out since.
fn warm(payload: &[u8]) {
    const CACHE_LINE: usize = 64;
    let lines = payload.iter().step_by(CACHE_LINE).take(1024);
    std::hint::black_box(lines.chain(payload.last()).fold(0, |all, byte| all ^ byte));
}

/// Withdraws a wait whose future is dropped, as when another branch of a join aborts.
struct Registered<'a> {
    host: &'a Host,
    wait: Rc<Wait>,
}

impl Drop for Registered<'_> {
    fn drop(&mut self) {
        if Rc::strong_count(&self.wait) > 1
            && let Some(mailbox) = self.host.mailboxes.borrow_mut().get_mut(&self.wait.session.job)
        {
            mailbox.withdraw(&self.wait);
        }
    }
}
