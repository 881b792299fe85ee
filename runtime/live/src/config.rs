//! Where uclab departs from quinn's defaults, and why.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn::{ConnectionId, ConnectionIdGenerator, EndpointConfig, TransportConfig, VarInt};
use uclab_tls::{PublicKey, SecretKey};

use crate::stripes::STRIPE_BYTES;

/// It fits most tunnels. Probing for more would put packets on an idle link.
const DATAGRAM_BYTES: u16 = 1350;
const HEARTBEAT: Duration = Duration::from_millis(100);
const WATCHED_IDLE_TIMEOUT: VarInt = VarInt::from_u32(2000);
const ID_BYTES: usize = 8;

/// One end of a link.
#[derive(Clone, Debug)]
pub struct Peer {
    /// Its name, of lower-case letters, digits and hyphens.
    pub name: String,
    /// Where it listens.
    pub address: SocketAddr,
    /// What it must prove to hold.
    pub key: PublicKey,
    /// Whether all links to it carry heartbeats, so that each end notices the other's death.
    pub watched: bool,
}

/// The limits of a link.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most bytes that may be on their way.
    pub window: u64,
    /// The most that a peer may send until that is renewed. Beyond it, the peer is cut off.
    pub allowance: u64,
    /// The most handshakes that this host begins at once. More could overflow its uplink's queue,
    /// and would then retry in step.
    pub handshakes: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        // quinn's own window would cap a link at 100 Mbit/s at 100 ms. This one allows 2.7 Gbit/s.
        Self { window: 32 << 20, allowance: 64 << 20, handshakes: 32 }
    }
}

pub(crate) fn transport(tuning: Tuning, is_watched: bool) -> Arc<TransportConfig> {
    let mut config = TransportConfig::default();
    let window = VarInt::from_u64(tuning.window).unwrap_or(VarInt::MAX);
    config.stream_receive_window(window).receive_window(window).send_window(tuning.window);
    // Enough stripes to fill the window while the oldest are being given back, sent in their order.
    let stripes = (tuning.window.saturating_mul(2) / STRIPE_BYTES as u64).clamp(8, 4096) as u32;
    config.max_concurrent_uni_streams(stripes.into()).send_fairness(false);
    config.max_concurrent_bidi_streams(0u8.into()).datagram_receive_buffer_size(None);
    config.initial_mtu(DATAGRAM_BYTES).mtu_discovery_config(None);
    config.keep_alive_interval(is_watched.then_some(HEARTBEAT));
    config.max_idle_timeout(is_watched.then(|| WATCHED_IDLE_TIMEOUT.into()));
    Arc::new(config)
}

/// quinn's own ids are signed with a key of the process, so a restarted one would ignore the old
/// ones in silence.
struct RandomIds;

impl ConnectionIdGenerator for RandomIds {
    fn generate_cid(&mut self) -> ConnectionId {
        let entropy = uclab_tls::entropy().expect("TLS has found entropy too");
        ConnectionId::new(&entropy[..ID_BYTES])
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

/// The reset key outlives the process, so that a restarted one can tell its peers that their
/// connections are gone.
pub(crate) fn endpoint(key: &SecretKey) -> EndpointConfig {
    let reset_key = blake3::derive_key("uclab stateless reset", &*key.0);
    let reset_key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &reset_key);
    let mut config = EndpointConfig::new(Arc::new(reset_key));
    // The shaper knows its own datagrams by the bit that QUIC always sets.
    config.cid_generator(|| Box::new(RandomIds)).grease_quic_bit(false);
    config
}
