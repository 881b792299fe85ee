//! Holds a setup to its claim that no cheat gets past it.

use std::collections::BTreeSet;

use blstrs::G2Projective;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::Finding;
use uclab_runtime::{Outputs, PartyId};

use super::stock::Stock;
use super::worlds::relations::{Shown, are_correlated};

pub(crate) const SPOILT_BATCH: Finding = Finding::damage(
    "spoilt-batch",
    "A cheat has passed a checked setup, and the servers' presignatures do not fit each other",
);

/// An error in a seed spreads over the whole batch, unless it is made to spare some indices.
const INDICES: u64 = 4;

/// Whether any two of the `n` servers have presignatures that do not fit `key`. Only signer sets
/// whose servers all have their `stocks` in this process are judged.
pub(crate) fn is_spoilt(stocks: &Outputs<Stock>, key: &G2Projective, t: u16, n: u16) -> bool {
    let pairs = (1..=n).flat_map(|one| (one + 1..=n).map(move |other| [one, other]));
    let sets = pairs.filter_map(|pair| {
        let rest = (1..=n).filter(|server| !pair.contains(server));
        Quorum::new(
            &Vec::from_iter(pair.into_iter().chain(rest).take(t.into())),
            t.into(),
            n.into(),
        )
    });
    let tuples = |index, signers: &Quorum| -> Option<Vec<Shown>> {
        let shown = |&server: &u16| {
            let tuple = stocks.get(PartyId::server(server))?.for_the_referee(index, signers)?;
            Some(Shown { server, signers: signers.clone(), tuple: tuple.to_array() })
        };
        signers.parties().iter().map(shown).collect()
    };
    // All pairs among the first t servers lead to one set, which is judged once.
    BTreeSet::from_iter(sets).iter().any(|signers| {
        (0..INDICES)
            .filter_map(|index| tuples(index, signers))
            .any(|all| !are_correlated(&all, key))
    })
}
