use std::collections::hash_map::Entry;
use std::panic::Location;
use std::rc::Rc;
use std::task::{Poll, Waker};

use rustc_hash::FxHashMap;

use crate::abort::Abort;
use crate::packet::{ANY_RAW_MESSAGE, Packet};
use crate::party::PartyId;
use crate::session::Session;

pub(crate) enum Senders {
    Any,
    /// Distinct, in rising order.
    All(Vec<PartyId>),
}

/// What a receive waits for, and where in the code.
pub(crate) struct Wait {
    pub(crate) session: Rc<Session>,
    pub(crate) name: &'static str,
    pub(crate) senders: Senders,
    pub(crate) at: &'static Location<'static>,
}

pub(crate) struct Waiter {
    pub(crate) wait: Rc<Wait>,
    waker: Waker,
    /// Per sender, whether its message is there.
    arrived: Vec<bool>,
    still_missing: usize,
}

impl Waiter {
    pub(crate) fn missing(&self) -> impl Iterator<Item = PartyId> {
        let senders =
            if let Senders::All(senders) = &self.wait.senders { &senders[..] } else { &[] };
        senders.iter().zip(&self.arrived).filter(|(_, arrived)| !**arrived).map(|(from, _)| *from)
    }

    /// Notes a message, and returns whether the wait is over.
    fn note(&mut self, from: PartyId) -> bool {
        let Senders::All(senders) = &self.wait.senders else { return true };
        if let Some(index) = position(senders, from)
            && !std::mem::replace(&mut self.arrived[index], true)
        {
            self.still_missing -= 1;
        }
        self.still_missing == 0
    }

    /// A notice ends only a wait for its sender, so that outcomes do not depend on timing.
    fn is_ended_by(&self, notice: &Packet) -> bool {
        notice.session.contains(&self.wait.session) && self.missing().any(|m| m == notice.from)
    }
}

#[derive(Default)]
struct Slot {
    /// In the order of arrival.
    mail: Vec<Packet>,
    waiters: Vec<Waiter>,
}

impl Slot {
    /// Wakes and forgets each waiter whose wait `is_over`.
    fn wake(&mut self, mut is_over: impl FnMut(&mut Waiter) -> bool) {
        self.waiters.retain_mut(|waiter| {
            let is_over = is_over(waiter);
            if is_over {
                waiter.waker.wake_by_ref();
            }
            !is_over
        });
    }
}

/// A party's unread mail and open waits in one job, by session and message name.
#[derive(Default)]
pub(crate) struct Mailbox {
    slots: FxHashMap<(u64, &'static str), Slot>,
    abort_notices: Vec<Packet>,
}

impl Mailbox {
    /// Files `packet`, and wakes the waits that it completes.
    pub(crate) fn deliver(&mut self, packet: Packet) {
        if packet.abort.is_some() {
            for slot in self.slots.values_mut() {
                slot.wake(|waiter| waiter.is_ended_by(&packet));
            }
            return self.abort_notices.push(packet);
        }
        let name = if packet.is_raw { ANY_RAW_MESSAGE } else { packet.name };
        let slot = self.slots.entry((packet.session.key(), name)).or_default();
        slot.wake(|waiter| waiter.note(packet.from));
        slot.mail.push(packet);
    }

    /// Takes what `wait` asks for, in rising order of senders, or registers it.
    pub(crate) fn poll(
        &mut self,
        wait: &Rc<Wait>,
        waker: &Waker,
    ) -> Poll<Result<Vec<Packet>, Abort>> {
        let mut entry = match self.slots.entry((wait.session.key(), wait.name)) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(Slot::default()),
        };
        let slot = entry.get_mut();
        if let Some(waiter) = slot.waiters.iter_mut().find(|w| Rc::ptr_eq(&w.wait, wait)) {
            waiter.waker.clone_from(waker);
            return Poll::Pending;
        }
        let count = if let Senders::All(senders) = &wait.senders { senders.len() } else { 0 };
        let mut waiter = Waiter {
            wait: wait.clone(),
            waker: waker.clone(),
            arrived: vec![false; count],
            still_missing: count,
        };
        let nothing_asked = matches!(&wait.senders, Senders::All(senders) if senders.is_empty());
        let result = if nothing_asked || slot.mail.iter().any(|packet| waiter.note(packet.from)) {
            Ok(take(&mut slot.mail, &wait.senders))
        } else if let Some(abort) = self
            .abort_notices
            .iter()
            .find_map(|n| n.abort.as_deref().filter(|_| waiter.is_ended_by(n)))
        {
            Err(abort.clone())
        } else {
            slot.mail.reserve(waiter.still_missing);
            slot.waiters.push(waiter);
            return Poll::Pending;
        };
        if slot.mail.is_empty() && slot.waiters.is_empty() {
            entry.remove();
        }
        Poll::Ready(result)
    }

    pub(crate) fn withdraw(&mut self, wait: &Rc<Wait>) {
        if let Some(slot) = self.slots.get_mut(&(wait.session.key(), wait.name)) {
            slot.waiters.retain(|waiter| !Rc::ptr_eq(&waiter.wait, wait));
        }
    }

    pub(crate) fn waiters(&self) -> impl Iterator<Item = &Waiter> {
        self.slots.values().flat_map(|slot| &slot.waiters)
    }

    pub(crate) fn unread(&self) -> impl Iterator<Item = &Packet> {
        self.slots.values().flat_map(|slot| &slot.mail)
    }
}

/// Senders are mostly numbered without gaps, but for the receiver's own, which needs no search.
fn position(senders: &[PartyId], party: PartyId) -> Option<usize> {
    let offset = party.code().checked_sub(senders.first()?.code())? as usize;
    let mut guesses = [offset, offset.saturating_sub(1)].into_iter();
    guesses
        .find(|&guess| senders.get(guess) == Some(&party))
        .or_else(|| senders.binary_search(&party).ok())
}

/// Removes each sender's oldest message. Each has one in `mail`.
fn take(mail: &mut Vec<Packet>, senders: &Senders) -> Vec<Packet> {
    let Senders::All(senders) = senders else { return vec![mail.remove(0)] };
    if mail.len() == senders.len() {
        mail.sort_unstable_by_key(|packet| packet.from);
        return std::mem::take(mail);
    }
    let mut taken: Vec<Option<Packet>> = senders.iter().map(|_| None).collect();
    for packet in std::mem::take(mail) {
        match position(senders, packet.from) {
            Some(index) if taken[index].is_none() => taken[index] = Some(packet),
            _ => mail.push(packet),
        }
    }
    taken.into_iter().flatten().collect()
}
