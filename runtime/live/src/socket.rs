//! The UDP socket that quinn gets: it counts the packets between parties, and may shape them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll};
use std::time::Instant;

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use socket2::SockRef;
use tokio::io::ReadBuf;
use tokio::net::UdpSocket;

use crate::shaper::{HEADER_BYTES, Shaper};
use crate::timer::Timer;

/// With the usual 200 kB, the kernel would drop a part of every burst.
pub(crate) const BUFFER_BYTES: usize = 4 << 20;
/// Anyone can forge a datagram, so the memory for holding them is bounded.
const MOST_HELD_BYTES: usize = 64 << 20;
/// Between so many datagrams, those that are due get their turn.
const DATAGRAMS_PER_TURN: usize = 64;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

/// What the sockets of one process have in common.
#[derive(Debug)]
pub(crate) struct Traffic {
    /// Each peer's address in the roster, and the one that it has last called from.
    pub(crate) addresses: Vec<[SocketAddr; 2]>,
    /// The peers that are parties of the run.
    pub(crate) counted: BTreeSet<usize>,
    pub(crate) shaper: Option<Shaper>,
    /// The size of the packets to those peers, with their headers.
    pub(crate) wire_bytes: u64,
    /// When a packet last went to one of them, or came from one.
    pub(crate) last_packet: Instant,
}

impl Traffic {
    pub(crate) fn peer_at(&self, address: SocketAddr) -> Option<usize> {
        self.addresses.iter().position(|known| known.contains(&address))
    }
}

/// The datagrams that have come, and are not due yet.
#[derive(Debug)]
struct Held {
    /// By when they reach the downlink, and then in the order in which they came.
    travelling: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    /// Each with when it is through the downlink.
    queued: VecDeque<(Instant, SocketAddr, Vec<u8>)>,
    count: u64,
    bytes: usize,
    timer: Timer,
}

#[derive(Debug)]
pub(crate) struct Socket {
    udp: UdpSocket,
    traffic: Arc<Mutex<Traffic>>,
    held: Mutex<Held>,
}

impl Socket {
    pub(crate) async fn bind(
        address: SocketAddr,
        traffic: Arc<Mutex<Traffic>>,
        timer: Timer,
    ) -> io::Result<Self> {
        let udp = UdpSocket::bind(address).await?;
        // The system may refuse, or give less. `buffer_bytes` tells.
        let _ = SockRef::from(&udp).set_recv_buffer_size(BUFFER_BYTES);
        let _ = SockRef::from(&udp).set_send_buffer_size(BUFFER_BYTES);
        let held = Held {
            travelling: BTreeMap::new(),
            queued: VecDeque::new(),
            count: 0,
            bytes: 0,
            timer,
        };
        Ok(Self { udp, traffic, held: Mutex::new(held) })
    }

    /// The smaller of its two buffers. Linux reports twice what it has granted.
    pub(crate) fn buffer_bytes(&self) -> io::Result<usize> {
        let socket = SockRef::from(&self.udp);
        let reported = socket.recv_buffer_size()?.min(socket.send_buffer_size()?);
        Ok(if cfg!(target_os = "linux") { reported / 2 } else { reported })
    }

    /// Reads what the system has. Returns the first datagram that is not to be held, which is then in
    /// `buffer`.
    fn take_in(
        &self,
        cx: &mut Context,
        held: &mut Held,
        buffer: &mut [u8],
    ) -> io::Result<Option<(SocketAddr, usize)>> {
        for _ in 0..DATAGRAMS_PER_TURN {
            let mut filled = ReadBuf::new(buffer);
            let Poll::Ready(from) = self.udp.poll_recv_from(cx, &mut filled)? else {
                return Ok(None);
            };
            let mut traffic = lock(&self.traffic);
            let Some((peer, arrival, datagram)) =
                traffic.shaper.as_ref().and_then(|shaper| shaper.read_stamp(filled.filled()))
            else {
                return Ok(Some((from, filled.filled().len())));
            };
            if traffic.peer_at(from).is_none() {
                traffic.addresses[peer][1] = from;
            }
            if held.bytes < MOST_HELD_BYTES {
                held.count += 1;
                held.bytes += datagram.len() + HEADER_BYTES;
                held.travelling.insert((arrival, held.count), (from, datagram.to_vec()));
            }
        }
        cx.waker().wake_by_ref();
        Ok(None)
    }

    /// The next held datagram that is due.
    fn release(&self, cx: &mut Context, held: &mut Held) -> Option<(SocketAddr, Vec<u8>)> {
        loop {
            let now = Instant::now();
            while let Some(first) =
                held.travelling.first_entry().filter(|first| first.key().0 <= now)
            {
                let ((arrival, _), (from, datagram)) = first.remove_entry();
                let mut traffic = lock(&self.traffic);
                match traffic
                    .shaper
                    .as_mut()
                    .and_then(|shaper| shaper.pass_downlink(arrival, datagram.len()))
                {
                    Some(through) => held.queued.push_back((through, from, datagram)),
                    None => held.bytes -= datagram.len() + HEADER_BYTES,
                }
            }
            // Nothing that still travels can be due before what is in the downlink already.
            let next = held.queued.front().map(|first| first.0).or(held
                .travelling
                .keys()
                .next()
                .map(|key| key.0))?;
            if held.timer.poll_until(next, cx).is_pending() {
                return None;
            }
            if let Some((_, from, datagram)) = held.queued.pop_front() {
                held.bytes -= datagram.len() + HEADER_BYTES;
                return Some((from, datagram));
            }
        }
    }
}

/// QUIC makes up for a datagram that the system refuses, so there is never a reason to wait.
#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, Transmit { destination, contents, .. }: &Transmit) -> io::Result<()> {
        let send =
            |bytes: &[u8]| drop(SockRef::from(&self.udp).send_to(bytes, &(*destination).into()));
        let mut traffic = lock(&self.traffic);
        let peer = traffic.peer_at(*destination).filter(|peer| traffic.counted.contains(peer));
        if peer.is_some() {
            traffic.wire_bytes += (contents.len() + HEADER_BYTES) as u64;
            traffic.last_packet = Instant::now();
        }
        match traffic.shaper.as_mut().zip(peer) {
            Some((shaper, peer)) => {
                shaper.stamp(peer, contents).iter().for_each(|stamped| send(stamped))
            }
            None => send(contents),
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let (held, buffer) = (&mut *lock(&self.held), &mut buffers[0]);
        let unheld = self.take_in(cx, held, buffer)?;
        let released = || {
            let (from, datagram) = self.release(cx, held)?;
            buffer[..datagram.len()].copy_from_slice(&datagram);
            Some((from, datagram.len()))
        };
        let Some((addr, len)) = unheld.or_else(released) else { return Poll::Pending };
        let mut traffic = lock(&self.traffic);
        if traffic.peer_at(addr).is_some_and(|peer| traffic.counted.contains(&peer)) {
            traffic.last_packet = Instant::now();
        }
        metas[0] = RecvMeta { addr, len, stride: len, ..RecvMeta::default() };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.udp.local_addr()
    }
}
