//! The settings of quinn that a live run has too.

use std::sync::Arc;

use quinn_proto::{
    ClientConfig, EndpointConfig, RandomConnectionIdGenerator, ServerConfig, TransportConfig,
    VarInt,
};
use uclab_tls::{SecretKey, Tls};

pub(crate) const DATAGRAM_BYTES: u16 = 1350;
/// quinn closes a connection at 1,024 gaps in one stream. A stream of this length cannot have as
/// many, so a link's bytes go into one such stripe after another.
pub(crate) const STRIPE_BYTES: u64 = 2 << 20;

pub(crate) struct Configs {
    pub(crate) endpoint: Arc<EndpointConfig>,
    pub(crate) client: ClientConfig,
    pub(crate) server: Arc<ServerConfig>,
}

impl Configs {
    /// At most `window` bytes may be on their way.
    pub(crate) fn new(window: u64) -> Self {
        let limit = VarInt::from_u64(window).unwrap_or(VarInt::MAX);
        let stripes = (2 * window / STRIPE_BYTES).clamp(8, 4096) as u32;
        let mut transport = TransportConfig::default();
        transport
            .max_concurrent_bidi_streams(0u8.into())
            .max_concurrent_uni_streams(stripes.into())
            .send_fairness(false)
            .datagram_receive_buffer_size(None)
            .stream_receive_window(limit)
            .receive_window(limit)
            .send_window(window)
            .initial_mtu(DATAGRAM_BYTES)
            .mtu_discovery_config(None)
            // An idle link then has no timer, which shows that it has settled.
            .max_idle_timeout(None);
        let transport = Arc::new(transport);

        // Nobody eavesdrops on a simulation, so all hosts have one key.
        let key = SecretKey([1; 32].into());
        let tls = Tls::new(&key);
        let mut client = ClientConfig::new(tls.client(key.public()));
        client.transport_config(transport.clone());
        let mut server = ServerConfig::with_crypto(tls.server(&[key.public()]));
        server.migration(false).transport_config(transport);
        let mut endpoint = EndpointConfig::default();
        endpoint.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(8)));
        Self { endpoint: endpoint.into(), client, server: server.into() }
    }
}
