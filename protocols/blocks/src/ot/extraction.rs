//! What a simulator that hosts the ideal base OT learns of an OT extension: all of it.

use std::collections::BTreeMap;

use uclab_primitives::ot::BASE_TRANSFERS;
use uclab_primitives::ot::extension::{self, Response, Rows};
use uclab_runtime::adversary::Packet;

use super::softspoken::{Extension, context};
use crate::base_ot::{hosted_choices, hosted_keys};

/// Both parties' inputs to one extension, and the sender's output.
pub(crate) struct Extracted {
    pub(crate) delta: u128,
    pub(crate) rows: Rows,
    /// Where the receiver's columns disagree, the choice that most of them have.
    pub(crate) choices: Vec<u8>,
}

/// The extension of so many `choice_bytes` in the session with this `path`, from all `packets` of a
/// run. `setup` is the position of its setup among the run's, in the order of their paths.
pub(crate) fn extract(
    packets: &[Packet],
    setup: usize,
    path: &str,
    choice_bytes: usize,
) -> Option<Extracted> {
    let seeds = packets.iter().filter_map(|packet| Some((packet.path(), hosted_keys(packet)?)));
    let (setup_path, seeds) = BTreeMap::from_iter(seeds).into_iter().nth(setup)?;
    let in_session = |path| packets.iter().filter(move |packet| packet.path() == path);
    let delta = in_session(setup_path).find_map(hosted_choices)?;
    let (session, Extension { matrix, choices_hash, column_hashes }) =
        in_session(path).find_map(|packet| Some((packet.session_id(), packet.read()?)))?;

    let response = Response { choices: choices_hash, columns: column_hashes };
    let rows_under = |delta: u128| {
        let chosen = (0..BASE_TRANSFERS).map(|k| seeds[k][(delta >> k & 1) as usize]);
        let (context, seeds) = (context(session), Vec::from_iter(chosen));
        Some(extension::send(&context, delta, &seeds, choice_bytes, &matrix, &response)?.0)
    };
    // Between these two, a row differs in every column in which the receiver has chosen 1.
    let (zeros, ones) = (rows_under(0)?, rows_under(u128::MAX)?);
    let mut choices = vec![0; choice_bytes];
    for (k, (zero, one)) in zeros.rows.iter().zip(ones.rows.iter()).enumerate() {
        let is_chosen = (zero ^ one).count_ones() as usize > BASE_TRANSFERS / 2;
        choices[k / 8] |= u8::from(is_chosen) << (k % 8);
    }
    Some(Extracted { delta, rows: rows_under(delta)?, choices })
}
