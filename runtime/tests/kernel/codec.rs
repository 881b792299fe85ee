use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::de::DeserializeOwned;
use uclab_runtime::Bytes;
use uclab_runtime::codec::{decode, encode};

use crate::{Parcel, note};

fn parcel() -> impl Strategy<Value = Parcel> {
    any::<(Vec<u8>, Option<u16>, Vec<u64>, [u8; 4])>().prop_map(|(label, spare, notes, digest)| {
        Parcel { label: Bytes(label), spare, notes: notes.into_iter().map(note).collect(), digest }
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn exactly_the_whole_encoding_decodes(parcel in parcel(), cut: prop::sample::Index, extra: u8) {
        let bytes = encode(&parcel);
        let spare = if parcel.spare.is_some() { 3 } else { 1 };
        prop_assert_eq!(bytes.len(), 8 + parcel.label.len() + spare + 8 + 8 * parcel.notes.len() + 4);
        prop_assert_eq!(decode(&bytes), Some(parcel));
        prop_assert_eq!(decode::<Parcel>(&bytes[..cut.index(bytes.len())]), None);
        prop_assert_eq!(decode::<Parcel>(&[&bytes[..], &[extra]].concat()), None);
    }

    #[test]
    fn what_decodes_has_no_other_encoding(parcel in parcel(), at: prop::sample::Index, byte: u8) {
        let mut bytes = encode(&parcel);
        *at.get_mut(&mut bytes) = byte;
        prop_assert!(decode::<Parcel>(&bytes).is_none_or(|other| encode(&other) == bytes));
    }
}

/// The most memory that decoding takes of a `T` that claims `length` and has nothing more.
fn peak_bytes<T: DeserializeOwned>(length: u64) -> u64 {
    let measured = allocation_counter::measure(|| {
        assert!(decode::<T>(&length.to_le_bytes()).is_none());
    });
    measured.bytes_max
}

#[test]
fn a_claimed_length_is_not_allocated() {
    let control = allocation_counter::measure(|| drop(std::hint::black_box(vec![1u8; 5000])));
    assert_eq!(control.bytes_max, 5000, "the counter sees allocations");
    for length in [u64::MAX, 1 << 40, 1 << 27, 1 << 16] {
        assert_eq!(peak_bytes::<Bytes>(length), 0);
        assert_eq!(peak_bytes::<String>(length), 0);
        // serde reserves up to a mebibyte for a list.
        assert!(peak_bytes::<Vec<u128>>(length) <= 1 << 20);
    }
}

#[test]
fn values_of_every_kind_decode_within_their_own_size() {
    let value =
        (String::from("päivä"), 'é', Some(true), (), Ok::<i8, f64>(-1), vec![[1u16; 2]], 'x');
    assert_eq!(decode(&encode(&value)), Some(value));
}
