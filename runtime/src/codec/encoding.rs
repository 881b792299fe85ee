//! Values as bincode.

use bincode::de::read::{Reader, SliceReader};
use bincode::de::{Decoder, DecoderImpl};
use bincode::serde::BorrowCompat;
use bincode::{BorrowDecode, config};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The largest message, in bytes.
pub const MAX_MESSAGE_BYTES: usize = 1 << 28;

const SMALL_MESSAGE_BYTES: usize = 160;

fn config() -> impl config::Config {
    config::legacy().with_limit::<MAX_MESSAGE_BYTES>()
}

/// Encodes `value`.
///
/// # Panics
/// If its type has no bincode form, such as a sequence of unknown length.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    // One pass: counting the size first would compress every point twice.
    let mut bytes = Vec::with_capacity(SMALL_MESSAGE_BYTES);
    let written = bincode::serde::encode_into_std_write(value, &mut bytes, config());
    written.expect("the type has a bincode form");
    bytes
}

/// `None` unless `bytes` are exactly one valid value within the size limit.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let mut decoder = DecoderImpl::new(SliceReader::new(bytes), config(), ());
    // bincode allocates a string before it reads it, if the claimed length is within what is left
    // of the limit. So all of the limit is used up beforehand, but for the bytes that are there.
    decoder.claim_bytes_read(MAX_MESSAGE_BYTES.checked_sub(bytes.len())?).ok()?;
    let BorrowCompat(value) = BorrowCompat::borrow_decode(&mut decoder).ok()?;
    decoder.reader().peek_read(1).is_none().then_some(value)
}
