//! The task that carries one peer's outbox, over as many connections as it takes.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn::{ClientConfig, Connection, ConnectionError};
use tokio::time::{sleep, timeout};

use crate::config::{self, Peer};
use crate::node::{Event, Link, Node, Outbox, Outgoing, is_tls_alert};
use crate::socket::lock;
use crate::stripes::{StripeReader, StripeWriter};

/// Between a failed connection and the next call.
const REDIAL_AFTER: Duration = Duration::from_millis(100);
/// A handshake gets this long. So does a connection whose packets get no answer, with so many round
/// trips on top. QUIC's own back-off has no bound.
const PATIENCE: Duration = Duration::from_secs(15);
const PATIENT_ROUND_TRIPS: u32 = 20;
const WATCH_EVERY: Duration = Duration::from_secs(1);

pub(crate) async fn serve(node: Arc<Node>, peer: usize) {
    let link = &node.links[peer];
    loop {
        while !is_needed(link) {
            link.has_news.notified().await;
        }
        let has_failed = tokio::select! {
            () = converse(&node, peer) => true,
            () = link.hang_up.notified() => false,
        };
        lock(&link.outbox).dialling_since = None;
        if let Some(connection) = lock(&link.outbox).connection.take() {
            connection.close(0u8.into(), b"");
        }
        if has_failed {
            sleep(REDIAL_AFTER).await;
        }
    }
}

fn is_needed(link: &Link) -> bool {
    let is_cut_off = lock(&link.inbox).is_cut_off;
    let Outbox { is_wanted, messages, .. } = &*lock(&link.outbox);
    (*is_wanted || !messages.is_empty()) && !is_cut_off
}

/// The life of one connection.
async fn converse(node: &Node, peer: usize) {
    let (link, address) = (&node.links[peer], node.peers[peer].address);
    let connection = match dial(node, peer).await {
        Some(Ok(connection)) => connection,
        Some(Err(error)) if is_tls_alert(&error) => return node.refuse(address),
        _ => return,
    };
    lock(&link.outbox).connection = Some(connection.clone());
    tokio::select! {
        _ = carry(node, link, &connection) => {}
        _ = read_receipts(link, &connection) => {}
        () = fall_silent(&connection) => {}
    }
    match connection.close_reason() {
        Some(error) if is_tls_alert(&error) => node.refuse(address),
        // The peer has hung up on purpose. And whoever watches a link hears of its silence anyway.
        Some(ConnectionError::ApplicationClosed(_)) => {}
        _ if node.is_watched(peer) => {}
        reason => node.tell(Event::Broken(
            peer,
            reason.map_or("no answer".to_owned(), |error| error.to_string()),
        )),
    }
}

/// `None` if the handshake cannot begin, or does not end in time.
async fn dial(node: &Node, peer: usize) -> Option<Result<Connection, ConnectionError>> {
    let Peer { address, key, .. } = node.peers[peer];
    let places = lock(&node.tuning).1.clone();
    let _place = if node.is_watched(peer) { None } else { places.acquire().await.ok() };
    let mut client = ClientConfig::new(node.tls.client(key));
    client.transport_config(config::transport(node.tuning_for(peer), node.is_watched(peer)));
    let fits = |endpoint: &&quinn::Endpoint| {
        endpoint.local_addr().is_ok_and(|own| own.is_ipv6() == address.is_ipv6())
    };
    let handshake = node
        .endpoints
        .iter()
        .find(fits)?
        .connect_with(client, address, &node.call_name(node.me))
        .ok()?;
    lock(&node.links[peer].outbox).dialling_since = Some(Instant::now());
    let result = timeout(PATIENCE, handshake).await.ok();
    lock(&node.links[peer].outbox).dialling_since = None;
    result
}

/// Writes all messages, those to come included.
async fn carry(node: &Node, link: &Link, connection: &Connection) -> io::Result<()> {
    let mut stripes = StripeWriter::new(connection);
    stripes.write(Bytes::copy_from_slice(&node.incarnation.to_le_bytes())).await?;
    let mut next = 0;
    loop {
        let message = {
            let messages = &lock(&link.outbox).messages;
            let position = messages.partition_point(|message| message.number < next);
            messages.get(position).map(|message| (message.number, message.parts.clone()))
        };
        let Some((number, parts)) = message else {
            link.has_news.notified().await;
            continue;
        };
        for part in parts {
            stripes.write(part).await?;
        }
        next = number + 1;
    }
}

/// Each receipt is the number of the first message that the peer has not had.
async fn read_receipts(link: &Link, connection: &Connection) -> io::Result<()> {
    let mut receipts = StripeReader::new(connection);
    loop {
        let first_missing = receipts.read_word().await?;
        let is_needed =
            |message: &Outgoing| message.is_kept || u64::from(message.number) >= first_missing;
        lock(&link.outbox).messages.retain(is_needed);
    }
}

/// Ends when the connection has asked for answers for too long, and has had none.
async fn fall_silent(connection: &Connection) {
    let counts = || {
        let stats = connection.stats();
        (stats.udp_rx.datagrams, stats.frame_tx.stream + stats.frame_tx.ping)
    };
    let (mut before, mut unanswered_since) = (counts(), None);
    while unanswered_since.is_none_or(|since: Instant| {
        since.elapsed() < PATIENCE + PATIENT_ROUND_TRIPS * connection.rtt()
    }) {
        sleep(WATCH_EVERY).await;
        let now @ (answers, questions) = counts();
        if answers > before.0 {
            unanswered_since = None;
        } else if questions > before.1 {
            unanswered_since.get_or_insert_with(Instant::now);
        }
        before = now;
    }
}
