//! The model `paced`: links with a congestion window, pacing and headers.
//!
//! It steps per flight, which is what a sender may put on the wire at one moment. So a short message
//! is one flight and one acknowledgement, and a long one is a few flights per round trip. Every
//! constant is one of quinn's or of Linux's, and none is fitted.

mod congestion;
mod hystart;
mod inbox;
mod network;
mod pacer;
mod protocol;
mod sender;
mod travel;

pub use network::PacedNetwork;
pub use protocol::Protocol;
