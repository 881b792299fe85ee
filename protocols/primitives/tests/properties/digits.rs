use blstrs::Scalar;
use ff::Field;
use uclab_primitives::digits::{TRANSFERS, choices, factor_of, offer, select};
use uclab_primitives::ot::extension::Rows;
use uclab_primitives::ot::random_block;

use crate::{rng, scalars};

#[test]
fn the_shares_add_up_to_the_products_and_a_message_of_another_length_is_refused() {
    let rng = &mut rng(1);
    for factor in [Scalar::ZERO, Scalar::ONE, -Scalar::ONE].into_iter().chain(scalars(5, rng)) {
        let (values, delta, bits) = (scalars(3, rng), random_block(rng), choices(&factor));
        assert_eq!(factor_of(&*bits), factor);
        let senders = Vec::from_iter((0..TRANSFERS).map(|_| random_block(rng)));
        let chosen = |k: usize| senders[k] ^ (delta * u128::from(bits[k / 8] >> (k % 8) & 1));
        let receivers =
            Rows { rows: Vec::from_iter((0..TRANSFERS).map(chosen)).into(), binding: [7; 32] };

        let (offered, message) =
            offer(&Rows { rows: senders.into(), binding: [7; 32] }, delta, &values);
        let selected = select(&receivers, &factor, 3, &message).unwrap();
        for ((value, offered), selected) in values.iter().zip(offered).zip(selected) {
            assert_eq!(offered + selected, factor * value);
            assert_ne!(offered, Scalar::ZERO);
        }
        assert!(select(&receivers, &factor, 3, &message[1..]).is_none());
    }
}
