//! Where uclab departs from quinn's defaults, and why.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn_proto::{EndpointConfig, RandomConnectionIdGenerator, TransportConfig, VarInt};

use crate::{PublicKey, SecretKey};

/// quinn's own window would cap a link at 100 Mbit/s at 100 ms. This one allows 2.7 Gbit/s.
pub const DEFAULT_WINDOW: u64 = 32 << 20;
/// It fits most tunnels. Probing for more would put packets on an idle link.
const DATAGRAM_BYTES: u16 = 1350;
const HEARTBEAT: Duration = Duration::from_millis(100);
const WATCHED_IDLE_TIMEOUT: VarInt = VarInt::from_u32(2000);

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
    /// The most that a peer may send before the link is released. Beyond it, the peer is cut off.
    pub allowance: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { window: DEFAULT_WINDOW, allowance: 64 << 20 }
    }
}

pub(crate) fn transport(tuning: Tuning, watched: bool) -> Arc<TransportConfig> {
    let window = VarInt::from_u64(tuning.window).unwrap_or(VarInt::MAX);
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(1u8.into())
        .datagram_receive_buffer_size(None)
        .stream_receive_window(window)
        .receive_window(window)
        .send_window(tuning.window)
        .initial_mtu(DATAGRAM_BYTES)
        .mtu_discovery_config(None)
        // Without these two, an idle link has no timer, which shows that it has settled.
        .keep_alive_interval(watched.then_some(HEARTBEAT))
        .max_idle_timeout(watched.then(|| WATCHED_IDLE_TIMEOUT.into()));
    Arc::new(config)
}

/// The reset key outlives the process, so that a restarted one can tell its peers that their
/// connections are gone.
pub(crate) fn endpoint(key: &SecretKey) -> Arc<EndpointConfig> {
    let reset_key = blake3::derive_key("uclab stateless reset", &*key.0);
    let reset_key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &reset_key);
    let mut config = EndpointConfig::new(Arc::new(reset_key));
    config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(8)));
    Arc::new(config)
}
