//! What the tasks of one process share.
//!
//! Each direction of a link has a connection of its own, which its sender makes. quinn sends no
//! acknowledgement while its own window is full, so on a shared one both ends would stall.
//!
//! A connection carries the sender's incarnation in 8 bytes, and then messages, each behind its
//! number and its length in 4 bytes apiece. A new connection carries again all that has no receipt,
//! and the numbers tell the receiver what it has had.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use bytes::Bytes;
use quinn::{Connection, ConnectionError, Endpoint};
use tokio::sync::{Notify, Semaphore};
use uclab_tls::Tls;

use crate::config::{Peer, Tuning};
use crate::socket::{Traffic, lock};

/// Anyone can cause a refusal, so only so many are reported.
const MOST_REFUSALS: usize = 64;

/// What the links have to tell. Peers go by their positions.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// A peer's next message.
    Message(usize, Vec<u8>),
    /// The handshake with this address failed, on a key at either end.
    Refused(SocketAddr),
    /// A peer went beyond its allowance, and is not heard again.
    CutOff(usize),
    /// The connection to a peer broke for this reason, and is being made again.
    Broken(usize, String),
}

pub(crate) struct Outgoing {
    pub(crate) number: u32,
    /// With its header.
    pub(crate) parts: Vec<Bytes>,
    /// Whether it stays despite a receipt, for a peer that may be restarted.
    pub(crate) is_kept: bool,
}

#[derive(Default)]
pub(crate) struct Outbox {
    pub(crate) messages: VecDeque<Outgoing>,
    pub(crate) next_number: u32,
    /// Whether there is to be a connection even without a message.
    pub(crate) is_wanted: bool,
    /// When the handshake began that is under way, if one is.
    pub(crate) dialling_since: Option<Instant>,
    pub(crate) connection: Option<Connection>,
}

#[derive(Default)]
pub(crate) struct Inbox {
    pub(crate) connection: Option<Connection>,
    pub(crate) incarnation: Option<u64>,
    pub(crate) next_expected: u32,
    /// The bytes received since the allowance was last renewed.
    pub(crate) used: u64,
    /// The bytes that the kernel's thread has yet to take. They stay used after a renewal.
    pub(crate) unread: u64,
    pub(crate) is_cut_off: bool,
}

/// Both directions between this process and one peer.
#[derive(Default)]
pub(crate) struct Link {
    pub(crate) outbox: Mutex<Outbox>,
    pub(crate) inbox: Mutex<Inbox>,
    /// Tells the sending task that its outbox has changed.
    pub(crate) has_news: Notify,
    /// Tells it to drop its connection.
    pub(crate) hang_up: Notify,
}

pub(crate) struct Node {
    pub(crate) me: usize,
    pub(crate) peers: Vec<Peer>,
    pub(crate) tls: Tls,
    /// Tells this process from an earlier one with the same key.
    pub(crate) incarnation: u64,
    /// The one that listens, and then any for calling peers of the other IP version.
    pub(crate) endpoints: Vec<Endpoint>,
    pub(crate) traffic: Arc<Mutex<Traffic>>,
    /// That of unwatched links, with the places for their handshakes.
    pub(crate) tuning: Mutex<(Tuning, Arc<Semaphore>)>,
    pub(crate) links: Vec<Link>,
    /// What it holds is bounded by the peers' allowances.
    pub(crate) events: Sender<(Instant, Event)>,
    pub(crate) refused: Mutex<Vec<SocketAddr>>,
}

impl Node {
    pub(crate) fn is_watched(&self, peer: usize) -> bool {
        self.peers[peer].watched || self.peers[self.me].watched
    }

    pub(crate) fn tuning_for(&self, peer: usize) -> Tuning {
        if self.is_watched(peer) { Tuning::default() } else { lock(&self.tuning).0 }
    }

    /// A caller says who it is in the server name, and is held to that party's key.
    pub(crate) fn call_name(&self, caller: usize) -> String {
        format!("from-{}.uclab", self.peers[caller].name)
    }

    /// Calls `peer`, unless there is a connection.
    pub(crate) fn connect(&self, peer: usize) {
        lock(&self.links[peer].outbox).is_wanted = true;
        self.links[peer].has_news.notify_one();
    }

    pub(crate) fn tell(&self, event: Event) {
        // Nobody listens any more while the process ends.
        let _ = self.events.send((Instant::now(), event));
    }

    pub(crate) fn refuse(&self, address: SocketAddr) {
        let mut refused = lock(&self.refused);
        if !refused.contains(&address) && refused.len() < MOST_REFUSALS {
            refused.push(address);
            self.tell(Event::Refused(address));
        }
    }
}

/// Whether TLS has ended a connection, which it does if a key is not the pinned one.
pub(crate) fn is_tls_alert(error: &ConnectionError) -> bool {
    let code = match error {
        ConnectionError::TransportError(error) => error.code,
        ConnectionError::ConnectionClosed(close) => close.error_code,
        _ => return false,
    };
    (0x100..0x200).contains(&u64::from(code))
}
