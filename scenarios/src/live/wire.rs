//! The runtime's wire, over real links.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use uclab_live::{Event, Links, Shape, Tuning};
use uclab_netsim::Access;
use uclab_runtime::live::{Received, Role, Wire};

use super::{Roster, members};
use crate::error::BadInput;
use crate::output::format;
use crate::scenario::{Model, Packets, Point};

/// What a handshake and the call back put into a host's queue at once.
const BITS_PER_HANDSHAKE: f64 = 4.0 * 8.0 * 1350.0;

pub(super) struct QuicWire {
    pub(super) roster: Roster,
    me: Role,
    links: Links,
    /// Silence counts from here at the earliest.
    since: Cell<Instant>,
    is_warm: Cell<bool>,
    is_shaped: Cell<bool>,
    /// The positions of the other members of the current run.
    others: RefCell<Vec<usize>>,
    incidents: RefCell<BTreeSet<String>>,
}

/// The links of the party at position `host` in `point`. `positions` are all parties' in the roster.
fn shape(point: &Point, access: Access, host: usize, positions: &[usize], seed: u64) -> Shape {
    let topology = point.topology();
    let path = |to: usize| uclab_live::Path {
        delay: Duration::from_nanos(topology.one_way(host, to)),
        loss: topology.loss(host, to, access.loss),
    };
    Shape {
        rates: topology.rates(host, access.bandwidth),
        queue: Duration::from_nanos(access.queue),
        jitter: Duration::from_nanos(access.jitter),
        paths: (0..positions.len())
            .filter(|&to| to != host)
            .map(|to| (positions[to], path(to)))
            .collect(),
        seed,
    }
}

impl QuicWire {
    pub(super) fn open(roster: Roster, me: Role, key: Option<&Path>) -> Result<Self, BadInput> {
        let (position, key) = (roster.position(me)?, roster.key(me, key)?);
        let address = roster.listening[position];
        let links = Links::bind(address, position, &roster.peers, &key).map_err(|error| {
            let help = "stop what uses the port, or change `address` or `listen` in the roster";
            BadInput::new(format!("{me} cannot listen on {address}: {error}"), help)
        })?;
        if me != Role::Coordinator {
            links.connect(roster.position(Role::Coordinator)?);
        }
        Ok(Self {
            roster,
            me,
            links,
            since: Instant::now().into(),
            is_warm: true.into(),
            is_shaped: false.into(),
            others: RefCell::default(),
            incidents: RefCell::default(),
        })
    }

    /// Starts afresh for a run of `point`.
    pub(super) fn reset(&self, point: &Point, seed: u64) -> Result<(), BadInput> {
        let (Model::Live(Packets { access, window, warm }), Some(live)) = (point.model, point.live)
        else {
            return Err(BadInput::new("the point is not a live one", "use --live"));
        };
        let mut positions: Vec<usize> = members(point)
            .iter()
            .map(|&role| self.roster.position(role))
            .collect::<Result<_, _>>()?;
        let host = point.parties.iter().position(|&party| Role::Party(party) == self.me);
        let parties = &positions[..if host.is_some() { point.parties.len() } else { 0 }];
        let mut tuning = Tuning { window, allowance: live.allowance, ..Tuning::default() };
        if let Some(rate) = point.topology().lowest_rate(access.bandwidth).filter(|_| live.shaped) {
            let fitting = rate as f64 * access.queue as f64 / 1e9 / BITS_PER_HANDSHAKE;
            tuning.handshakes = tuning.handshakes.min(fitting as usize);
        }
        let shape =
            host.filter(|_| live.shaped).map(|host| shape(point, access, host, parties, seed));
        self.links.reset(tuning, shape, parties.iter().copied().collect());
        (0..self.roster.roles.len()).for_each(|peer| self.links.release(peer));
        self.is_warm.set(warm);
        self.is_shaped.set(live.shaped);
        self.since.set(Instant::now());
        positions.retain(|&position| self.roster.roles[position] != self.me);
        self.others.replace(positions);
        self.incidents.replace(self.links.capped_buffers().into_iter().map(describe_cap).collect());
        Ok(())
    }

    fn position(&self, role: Role) -> Option<usize> {
        self.roster.position(role).ok()
    }
}

fn describe_cap(sizes: [usize; 2]) -> String {
    let [granted, wanted] = sizes.map(|size| format::bytes(size as u64));
    format!(
        "the system caps a socket's buffer at {granted} in place of {wanted}, so bursts may be dropped; \
         on Linux, raise net.core.rmem_max and net.core.wmem_max"
    )
}

impl Wire for QuicWire {
    fn send(&self, to: Role, parts: Vec<Vec<u8>>, is_kept: bool) {
        if let Some(peer) = self.position(to) {
            self.links.send(peer, parts, is_kept);
        }
    }

    fn receive(&self, patience: Duration) -> Option<Received> {
        let (me, roles) = (self.me, &self.roster.roles);
        match self.links.receive(patience)? {
            (at, Event::Message(peer, bytes)) => {
                // After a restart, all orders of the run come at once.
                if roles[peer] == Role::Coordinator {
                    self.links.renew(peer);
                }
                return Some(Received { from: roles[peer], bytes, at });
            }
            (_, Event::Refused(address)) => {
                eprintln!("{me}: refused: the keys at {address} and here do not match the rosters")
            }
            (_, Event::CutOff(peer)) => {
                let what = format!("cut off {}, which went beyond live.allowance", roles[peer]);
                eprintln!("{me}: {what}");
                self.incidents.borrow_mut().insert(format!("{me} {what}"));
            }
            (_, Event::Broken(peer, why)) => {
                tracing::warn!(peer = %roles[peer], why, "a connection has broken");
                let what =
                    format!("the connection from {me} to {} broke, and was replaced", roles[peer]);
                self.incidents.borrow_mut().insert(what);
            }
        }
        None
    }

    fn silence(&self, peer: Role) -> Duration {
        let heard = self.position(peer).and_then(|peer| self.links.last_heard(peer));
        heard.map_or(self.since.get(), |heard| heard.max(self.since.get())).elapsed()
    }

    fn round_trip(&self, peer: Role) -> Duration {
        self.position(peer).and_then(|peer| self.links.round_trip(peer)).unwrap_or_default()
    }

    fn shares_clock(&self, peer: Role) -> bool {
        self.position(peer).is_some_and(|peer| self.roster.peers[peer].address.ip().is_loopback())
    }

    fn warm_up(&self) {
        if self.is_warm.get() {
            self.others.borrow().iter().for_each(|&peer| self.links.connect(peer));
        }
    }

    fn is_settled(&self) -> bool {
        self.links.is_settled()
    }

    fn take_wire_bytes(&self) -> u64 {
        self.links.take_wire_bytes()
    }

    fn is_shaped(&self) -> bool {
        self.is_shaped.get()
    }

    fn take_incidents(&self) -> Vec<String> {
        self.incidents.take().into_iter().collect()
    }

    fn renew_allowances(&self) {
        self.others.borrow().iter().for_each(|&peer| self.links.renew(peer));
    }

    fn end_phase(&self) {
        match self.me {
            Role::Coordinator => self.renew_allowances(),
            _ => self.others.borrow().iter().for_each(|&peer| self.links.release(peer)),
        }
        if !self.is_warm.get() {
            self.links.disconnect();
        }
    }
}
