//! The tasks that answer calls, and read what the callers send.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use quinn::crypto::rustls::HandshakeData;
use quinn::{Connection, Incoming};
use rustls::pki_types::CertificateDer;
use tokio::task::JoinHandle;

use crate::node::{Event, Node, is_tls_alert};
use crate::socket::lock;
use crate::stripes::{StripeReader, StripeWriter};

/// Callers who have not yet proved who they are, beyond one per peer. The oldest gives way.
const SPARE_HANDSHAKES: usize = 32;
/// Charged against the allowance for each message, so that empty ones are not free.
pub(crate) const BOOKKEEPING_BYTES: u64 = 512;
/// A sender gets a receipt after so many bytes, and need not keep them any longer.
const RECEIPT_EVERY: u64 = 4 << 20;

pub(crate) async fn listen(node: Arc<Node>) {
    let mut handshakes: VecDeque<JoinHandle<()>> = VecDeque::new();
    while let Some(call) = node.endpoints[0].accept().await {
        handshakes.retain(|handshake| !handshake.is_finished());
        if handshakes.len() >= node.peers.len() + SPARE_HANDSHAKES {
            handshakes.pop_front().iter().for_each(JoinHandle::abort);
        }
        // Whoever is called calls back at once, so that its reply need not wait for a handshake.
        let caller = lock(&node.traffic).peer_at(call.remote_address());
        if let Some(peer) = caller.filter(|&peer| peer != node.me) {
            node.connect(peer);
        }
        handshakes.push_back(tokio::spawn(answer(node.clone(), call)));
    }
}

async fn answer(node: Arc<Node>, call: Incoming) {
    let (address, called_at) = (call.remote_address(), Instant::now());
    let connection = match call.await {
        Ok(connection) => connection,
        Err(error) if is_tls_alert(&error) => return node.refuse(address),
        Err(_) => return,
    };
    let Some(peer) = identify(&node, &connection) else { return node.refuse(address) };
    let link = &node.links[peer];
    if lock(&link.inbox).is_cut_off {
        return;
    }
    lock(&node.traffic).addresses[peer][1] = address;
    // A peer's new call replaces its last, which bounds what it can make this node hold.
    if let Some(old) = lock(&link.inbox).connection.replace(connection.clone()) {
        old.close(0u8.into(), b"replaced");
    }
    // A call of our own that is older than this one and still unanswered came too early.
    if lock(&link.outbox).dialling_since.is_some_and(|since| since < called_at) {
        link.hang_up.notify_waiters();
    }
    tokio::spawn(async move { receive(&node, peer, &connection).await });
}

/// The peer that a caller says it is, if it has proved that peer's key.
fn identify(node: &Node, connection: &Connection) -> Option<usize> {
    let name = connection.handshake_data()?.downcast::<HandshakeData>().ok()?.server_name?;
    let keys = connection.peer_identity()?.downcast::<Vec<CertificateDer>>().ok()?;
    let caller =
        (0..node.peers.len()).find(|&peer| peer != node.me && node.call_name(peer) == name)?;
    (keys.first() == Some(&node.peers[caller].key.to_der())).then_some(caller)
}

/// Hands over the messages that this node has not had yet.
async fn receive(node: &Node, peer: usize, connection: &Connection) -> io::Result<()> {
    let link = &node.links[peer];
    let (mut stripes, mut receipts) =
        (StripeReader::new(connection), StripeWriter::new(connection));
    let incarnation = stripes.read_word().await?;
    let known = lock(&link.inbox).incarnation.replace(incarnation);
    if known.is_some_and(|known| known != incarnation) {
        // The peer has been restarted, and knows nothing of our connection to it.
        lock(&link.inbox).next_expected = 0;
        link.hang_up.notify_waiters();
    }
    let mut unreceipted = 0;
    loop {
        let header = stripes.read_word().await?;
        let (number, length) = (header as u32, header >> 32);
        if !admit(node, peer, number, length) {
            connection.close(0u8.into(), b"beyond the allowance");
            link.hang_up.notify_waiters();
            node.tell(Event::CutOff(peer));
            return Ok(());
        }
        let message = stripes.read(length as usize).await?;
        {
            let mut inbox = lock(&link.inbox);
            if number >= inbox.next_expected && inbox.incarnation == Some(incarnation) {
                inbox.next_expected = number.saturating_add(1);
                inbox.used += length + BOOKKEEPING_BYTES;
                inbox.unread += length + BOOKKEEPING_BYTES;
                node.tell(Event::Message(peer, message));
            }
        }
        unreceipted += length + BOOKKEEPING_BYTES;
        if unreceipted >= RECEIPT_EVERY {
            receipts.write(Bytes::copy_from_slice(&(u64::from(number) + 1).to_le_bytes())).await?;
            unreceipted = 0;
        }
    }
}

/// Whether a message of this `length` is within the allowance of `peer`, which is cut off if not.
fn admit(node: &Node, peer: usize, number: u32, length: u64) -> bool {
    let allowance = node.tuning_for(peer).allowance;
    let mut inbox = lock(&node.links[peer].inbox);
    // A message that comes again is paid for already.
    let used = if number < inbox.next_expected { 0 } else { inbox.used };
    inbox.is_cut_off |= used + length + BOOKKEEPING_BYTES > allowance;
    !inbox.is_cut_off
}
