//! Virtual time and network models. This crate knows hosts and byte counts, nothing else.
//!
//! A network does no I/O and is told the time:
//!
//! ```
//! use uclab_netsim::{FlowNetwork, LinkLimits, Topology};
//!
//! let links = LinkLimits::default().with_bandwidth(8_000_000);
//! let mut network = FlowNetwork::new(Topology::uniform(2, 100_000_000), links, 0);
//! network.send(0, 0, 1, 1_000, "hello");
//! // 1 ms to transmit, and half of the round trip.
//! assert_eq!(network.drain(), [(51_000_000, "hello")]);
//! ```

mod chance;
mod flow;
mod paced;
mod packets;
mod pipe;
mod port;
mod queue;
mod topology;
mod transport;

pub use flow::{FlowNetwork, LinkLimits};
#[doc(hidden)]
pub use paced::{PacedNetwork, Protocol};
#[doc(hidden)]
pub use packets::{Access, AccessLink, IP_AND_UDP_HEADERS};
#[doc(hidden)]
pub use queue::EventQueue;
pub use topology::{HostLink, Topology};
#[doc(hidden)]
pub use transport::{Incident, Outage, Transport};

/// An instant or a duration of virtual time, in nanoseconds. Sums saturate at [`Nanos::MAX`].
pub type Nanos = u64;
