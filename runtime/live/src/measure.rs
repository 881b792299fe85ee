//! What this machine's network stack takes for a message.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use uclab_tls::SecretKey;

use crate::config::Peer;
use crate::links::Links;
use crate::node::Event;

const SAMPLES: usize = 16;
/// Long enough for threads and cores to fall asleep, as they do between rounds.
const PAUSE: Duration = Duration::from_millis(4);
const PATIENCE: Duration = Duration::from_secs(1);

/// A sender and a receiver on loopback. The receiver does not know where to call back.
fn pair() -> io::Result<[Links; 2]> {
    let anywhere = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    let keys = [SecretKey::generate()?, SecretKey::generate()?];
    let peer = |position: usize| Peer {
        name: position.to_string(),
        address: anywhere,
        key: keys[position].public(),
        watched: false,
    };
    let mut peers = [peer(0), peer(1)];
    let receiver = Links::bind(anywhere, 1, &peers, &keys[1])?;
    peers[1].address = receiver.address()?;
    Ok([Links::bind(anywhere, 0, &peers, &keys[0])?, receiver])
}

/// The nanoseconds between two sockets of this process for the first byte on a connection, for a later
/// one, and for `bulk` bytes. `None` if there is no loopback.
pub fn time_messages(bulk: usize) -> Option<[u64; 3]> {
    let [sender, receiver] = pair().ok()?;
    let time = |bytes| {
        std::thread::sleep(PAUSE);
        let began = Instant::now();
        sender.send(1, vec![vec![0; bytes]], false);
        let has_arrived = matches!(receiver.receive(PATIENCE)?, (_, Event::Message(..)));
        has_arrived.then(|| began.elapsed().as_nanos() as u64)
    };
    let sample = |_| {
        sender.disconnect();
        receiver.renew(0);
        Some([time(1)?, time(1)?, time(bulk)?])
    };
    let samples: Vec<[u64; 3]> = (0..SAMPLES).map(sample).collect::<Option<_>>()?;
    // These are wall times, which other programs can only lengthen.
    let lower_quartile = |kind: usize| {
        *Vec::from_iter(samples.iter().map(|times| times[kind])).select_nth_unstable(SAMPLES / 4).1
    };
    Some([0, 1, 2].map(lower_quartile))
}
