//! The runtime's wire, over a QUIC socket.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::time::{Duration, Instant};

use uclab_netsim::AccessLink;
use uclab_quic::{Event, Socket, Tuning};
use uclab_runtime::live::{Role, Wire};

use super::{Roster, members};
use crate::error::BadInput;
use crate::scenario::{Model, Packets, Point};

pub(super) struct QuicWire {
    pub(super) roster: Roster,
    me: Role,
    socket: Socket,
    /// Silence counts from here at the earliest.
    since: Cell<Instant>,
    warm: Cell<bool>,
    /// Those in the current run.
    members: RefCell<Vec<Role>>,
}

impl QuicWire {
    pub(super) fn open(roster: Roster, me: Role, key: Option<&Path>) -> Result<Self, BadInput> {
        let (position, key) = (roster.position(me)?, roster.key(me, key)?);
        let address = roster.listening[position];
        let socket = Socket::bind(address, position, &roster.peers, &key).map_err(|error| {
            let help = "stop what uses the port, or change `address` or `listen` in the roster";
            BadInput::new(format!("{me} cannot listen on {address}: {error}"), help)
        })?;
        if me != Role::Coordinator {
            socket.connect(roster.position(Role::Coordinator)?);
        }
        Ok(Self {
            roster,
            me,
            socket,
            since: Instant::now().into(),
            warm: true.into(),
            members: RefCell::default(),
        })
    }

    /// Starts afresh for a run of `point`.
    pub(super) fn reset(&self, point: &Point, seed: u64) -> Result<(), BadInput> {
        let (Model::Live(Packets { access, window, warm }), Some(live)) = (point.model, point.live)
        else {
            return Err(BadInput::new("the point is not a live one", "use --live"));
        };
        let members = members(point);
        let positions: Vec<usize> =
            members.iter().map(|&role| self.roster.position(role)).collect::<Result<_, _>>()?;
        let host = point.parties.iter().position(|&party| Role::Party(party) == self.me);
        let hosts = positions.iter().take(if host.is_some() { point.parties.len() } else { 0 });
        let access = host
            .filter(|_| live.shaped)
            .map(|host| AccessLink::new(access, point.topology(), host, seed));
        let tuning = Tuning { window, allowance: live.allowance };
        self.socket.reset(
            tuning,
            access,
            hosts.map(|&position| self.roster.peers[position].address).collect(),
        );
        (0..self.roster.roles.len()).for_each(|peer| self.socket.release(peer));
        self.warm.set(warm);
        self.since.set(Instant::now());
        self.members.replace(members);
        Ok(())
    }

    fn position(&self, role: Role) -> Option<usize> {
        self.roster.position(role).ok()
    }
}

impl Wire for QuicWire {
    fn send(&self, to: Role, parts: Vec<Vec<u8>>) {
        if let Some(peer) = self.position(to) {
            self.socket.send(peer, parts);
        }
    }

    fn receive(&self, patience: Duration) -> Option<(Role, Vec<u8>)> {
        let (me, roles) = (self.me, &self.roster.roles);
        match self.socket.receive(patience)? {
            Event::Message(peer, bytes) => {
                // After a restart, all orders of the run come at once.
                if roles[peer] == Role::Coordinator {
                    self.socket.renew(peer);
                }
                return Some((roles[peer], bytes));
            }
            Event::Refused(address) => {
                eprintln!("{me}: refused: the keys at {address} and here do not match the rosters")
            }
            Event::CutOff(peer) => {
                eprintln!("{me}: cut off {}, which went beyond live.allowance", roles[peer])
            }
        }
        None
    }

    fn silence(&self, peer: Role) -> Duration {
        let heard = self.position(peer).and_then(|peer| self.socket.last_heard(peer));
        heard.map_or(self.since.get(), |heard| heard.max(self.since.get())).elapsed()
    }

    fn round_trip(&self, peer: Role) -> Duration {
        self.position(peer).and_then(|peer| self.socket.round_trip(peer)).unwrap_or_default()
    }

    fn warm_up(&self) {
        let members = self.members.borrow();
        let later = members.iter().filter(|&&role| self.warm.get() && role > self.me);
        later.filter_map(|&role| self.position(role)).for_each(|peer| self.socket.connect(peer));
    }

    fn is_settled(&self) -> bool {
        self.socket.is_settled()
    }

    fn take_wire_bytes(&self) -> u64 {
        self.socket.take_wire_bytes()
    }

    fn end_phase(&self) {
        for peer in self.members.borrow().iter().filter_map(|&role| self.position(role)) {
            match self.me {
                Role::Coordinator => self.socket.renew(peer),
                _ => self.socket.release(peer),
            }
        }
        if !self.warm.get() {
            self.socket.disconnect();
        }
    }
}
