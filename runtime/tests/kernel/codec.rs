use proptest::prelude::*;
use proptest::test_runner::RngSeed;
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

#[test]
fn a_claimed_length_is_not_allocated() {
    for length in [u64::MAX, 1 << 40, 1 << 27] {
        assert_eq!(decode::<Bytes>(&length.to_le_bytes()), None);
        assert_eq!(decode::<Vec<u128>>(&length.to_le_bytes()), None);
    }
}
