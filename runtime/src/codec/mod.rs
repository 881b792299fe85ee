//! The one place where values become bytes: bincode, with fixed-width little-endian integers and
//! 8-byte lengths. Integers, atoms and lists of them have exactly one encoding.

pub(crate) mod atom;
pub(crate) mod bytes;
pub(crate) mod encoding;
pub(crate) mod message;
pub(crate) mod shape;

pub use atom::{Atom, Mutation, deserialize_atom, serialize_atom};
pub use bytes::Bytes;
pub use encoding::{MAX_MESSAGE_BYTES, decode, encode};
pub use message::Message;
