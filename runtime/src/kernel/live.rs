//! The kernel in one process of a live run: the clock is the wall's, and mail comes off the wire.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use uclab_netsim::Nanos;

use super::account::Account;
use super::{Activity, Kernel, nanos};
use crate::abort::{RESTARTED, TIMEOUT};
use crate::live::{Closing, Live, Member, Past, Role, Turn, frame};
use crate::uc::Endings;
use crate::{Abort, PartyId};

/// A party says that it is idle only after this long, so that saying so stays out of the way.
const IDLE_AFTER: Duration = Duration::from_millis(20);

/// The current phases of a live run.
pub(crate) struct Stint {
    /// Their start, on the wall's clock and on the run's.
    start: (Instant, Nanos),
    turn: Option<Turn>,
    frames: Vec<(Role, Vec<u8>)>,
    closing: Closing,
}

impl Stint {
    fn now(&self) -> Nanos {
        self.start.1 + nanos(self.start.0.elapsed())
    }

    /// Whether the run was halted before the phases could start.
    pub(super) fn is_void(&self) -> bool {
        self.turn.is_none()
    }

    /// The time, unless the phases only run again.
    pub(super) fn real_time(&self) -> Option<Nanos> {
        matches!(self.turn, Some(Turn::Fresh(_))).then(|| self.now())
    }
}

impl Kernel<'_> {
    pub(crate) fn warm_up(&self) {
        match &self.world.live {
            Some(Live::Member(member)) => member.warm_up(),
            Some(Live::Coordinator(coordinator)) => {
                coordinator.barrier();
                coordinator.barrier();
            }
            None => {}
        }
    }

    pub(super) fn begin_live(&mut self, live: &Live) {
        let turn = match live {
            Live::Member(member) => member.begin_phase(),
            Live::Coordinator(coordinator) => coordinator.barrier().then_some(Turn::Fresh([0; 32])),
        };
        if let Some(Turn::Fresh(key) | Turn::Again(Past { key, .. })) = &turn {
            self.hosts.iter().for_each(|host| {
                host.rng_key.set(blake3::keyed_hash(key, host.name.as_bytes()).into())
            });
        }
        let (start, closing) =
            ((Instant::now(), self.world.now.get()), Closing { timed_out: true });
        self.stint = Some(Stint { start, turn, frames: Vec::new(), closing });
    }

    /// Hands in this process's measurements of `phases`, or adds up everyone's. `own` and the
    /// result say who ended how.
    pub(super) fn settle_live(
        &mut self,
        live: &Live,
        phases: Range<usize>,
        own: Vec<Endings<()>>,
    ) -> Vec<Endings<()>> {
        let Some(Stint { turn: Some(turn), frames, closing, .. }) = self.stint.take() else {
            self.time_out(live);
            return own;
        };
        let member = match live {
            Live::Member(member) => member,
            Live::Coordinator(coordinator) => {
                let mut endings = own;
                for (role, account) in coordinator.gather::<Account>() {
                    self.enter(role, account, phases.clone(), &mut endings);
                }
                coordinator.conclude(&endings);
                coordinator.end_phase();
                self.time_out(live);
                return endings;
            }
        };
        self.ledger.share_wire_bytes(phases.clone(), member.wire_bytes(&closing));
        let mut account =
            serde_json::to_value(self.account(phases, &own)).expect("an account is JSON");
        member.save_phase(frames, account.to_string());
        if let Turn::Again(past) = turn {
            account =
                past.account.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or(account);
            for host in self.hosts.iter().filter(|host| live.runs(host.id)) {
                for (set, item) in &past.marks {
                    host.store.restore(set, *item);
                }
            }
        }
        let endings = member.exchange::<Vec<_>>(&account).filter(|all| all.len() == own.len());
        member.end_phase();
        endings.unwrap_or(own)
    }

    /// In a halted run, every honest party that has not aborted ends with a timeout.
    fn time_out(&mut self, live: &Live) {
        if live.halted().is_some() {
            let honest = self.hosts.iter().filter(|host| !host.corrupt && !host.id.is_trusted());
            self.ledger.time_out(honest.map(|host| host.id).filter(|&party| !live.has_lost(party)));
        }
    }

    /// Every party's `own` value: at the coordinator, and if `publicly` everywhere.
    pub(crate) fn share<T: Serialize + DeserializeOwned>(
        &mut self,
        own: Option<T>,
        publicly: bool,
    ) -> BTreeMap<PartyId, T> {
        let Some(live) = self.world.live.clone().filter(|live| live.halted().is_none()) else {
            return BTreeMap::new();
        };
        let own = own.map(|value| crate::codec::encode(&value));
        let all: BTreeMap<Role, Option<Vec<u8>>> = match &live {
            Live::Member(member) => member.exchange(&own).unwrap_or_default(),
            Live::Coordinator(coordinator) => {
                let all = coordinator.gather();
                coordinator.conclude(if publicly { &all } else { const { &BTreeMap::new() } });
                self.time_out(&live);
                all
            }
        };
        let decode = |(role, bytes): (Role, Option<Vec<u8>>)| match role {
            Role::Party(party) => Some((party, crate::codec::decode(&bytes?)?)),
            _ => None,
        };
        all.into_iter().filter_map(decode).collect()
    }
}

impl Activity<'_, '_, '_> {
    pub(super) fn run_live(&mut self, live: &Live) {
        let Some(Stint { turn: Some(turn), .. }) = &mut self.kernel.stint else { return };
        let closing = match (live, turn) {
            (Live::Coordinator(coordinator), _) => {
                coordinator.await_quiet();
                Closing { timed_out: false }
            }
            (Live::Member(member), Turn::Fresh(_)) => self.take_part(member),
            (Live::Member(member), Turn::Again(past)) => {
                let (frames, has_ended) =
                    (std::mem::take(&mut past.frames), past.account.is_some());
                if has_ended {
                    for (from, frame) in frames {
                        self.admit(member, from, &frame);
                    }
                    self.run_simulated();
                } else {
                    // Running it again on other mail would reuse its randomness.
                    self.abort_unfinished(Abort::new(&RESTARTED, None));
                    self.tasks = Default::default();
                }
                member.status.borrow_mut().absent = true;
                member.report_idle();
                member.await_closing()
            }
        };
        if closing.timed_out {
            self.abort_unfinished(Abort::new(&TIMEOUT, None));
        }
        if let Some(stint) = &mut self.kernel.stint {
            stint.closing = closing;
            self.kernel.world.now.update(|now| now.max(stint.now()));
        }
    }

    fn abort_unfinished(&mut self, abort: Abort) {
        for (host, session) in self.tasks.unfinished() {
            self.kernel.ledger.record_abort(host, session, abort);
        }
    }

    fn take_part(&mut self, member: &Member) -> Closing {
        let (world, mut reported, mut idle_since) =
            (self.kernel.world.clone(), false, Instant::now());
        loop {
            let now = self.kernel.stint.as_ref().map_or(0, Stint::now);
            world.now.set(now);
            self.schedule_woken();
            if let Some(bug) = &*world.bug.borrow() {
                member.fail(format!("has a bug: {bug}"));
            }
            if let Some(closing) = member.closing() {
                return closing;
            }
            let wait =
                self.events.next_time().map(|at| Duration::from_nanos(at.saturating_sub(now)));
            if wait == Some(Duration::ZERO) {
                self.events.pop().into_iter().for_each(|(_, event)| self.handle(event));
                idle_since = Instant::now();
            } else if let Some((from, frame)) = member.next_frame(wait.unwrap_or(IDLE_AFTER)) {
                if self.admit(member, from, &frame) {
                    *member.status.borrow_mut().received.entry(from).or_default() += 1;
                    if let Some(stint) = &mut self.kernel.stint {
                        stint.frames.push((from, frame));
                    }
                    (reported, idle_since) = (false, Instant::now());
                }
            } else if wait.is_none() && !reported && idle_since.elapsed() >= IDLE_AFTER {
                member.report_idle();
                reported = true;
            }
        }
    }

    /// Delivers the packet in `frame`, if it is a valid one of the current phases.
    fn admit(&mut self, member: &Member, from: Role, frame: &[u8]) -> bool {
        let kernel = &*self.kernel;
        let packet = frame::open(frame, from, member.role, kernel.spec).filter(|packet| {
            let mut parties = packet.members().iter().chain([&packet.from, &packet.to]);
            self.phases.contains(&packet.session.phase)
                && parties.all(|&party| kernel.host(party).is_some())
        });
        packet.map(|packet| self.deliver(packet)).is_some()
    }
}
