//! Counts signatures against requests.
//!
//! Each request that an honest server takes on grants one signature, whose attributes must be those
//! that the honest servers knew. This is one-more unforgeability, so it also holds for a repeated
//! message and for attributes that nobody saw.

use std::collections::{BTreeMap, BTreeSet};

use crate::request::public::Credential;
use crate::request::{Job, Records};

/// Attributes by their position, as bytes so that they can be ordered.
type Known = BTreeMap<usize, [u8; 32]>;

#[derive(Default)]
pub(super) struct Grants {
    /// By request. A client that tells its signers different things gets a grant for each.
    by_request: BTreeMap<u64, Vec<(Job, Known)>>,
}

impl Grants {
    /// A server has taken on `job` in `request`, knowing `records`.
    pub(super) fn add(&mut self, request: u64, job: Job, records: Records) {
        let known = records.into_iter().map(|(position, value)| (position, value.to_bytes_le()));
        let grants = self.by_request.entry(request).or_default();
        match grants.iter_mut().find(|(other, _)| *other == job) {
            Some((_, known_to_others)) => known_to_others.extend(known),
            None => grants.push((job, known.collect())),
        }
    }

    /// Whether each of the different `signatures` can be given a grant of its own.
    pub(super) fn cover(&self, signatures: &[Credential]) -> bool {
        // Grants that know the same positions are looked up together, by the values there.
        let mut unused: BTreeMap<Vec<usize>, BTreeMap<Vec<[u8; 32]>, usize>> = BTreeMap::new();
        for (_, known) in self.by_request.values().flatten() {
            let by_values = unused.entry(known.keys().copied().collect()).or_default();
            *by_values.entry(known.values().copied().collect()).or_default() += 1;
        }
        // A grant that knows less fits more signatures, so it is used last.
        let mut unused = Vec::from_iter(unused);
        unused.sort_by_key(|(positions, _)| std::cmp::Reverse(positions.len()));
        let mut seen = BTreeSet::new();
        let mut different =
            signatures.iter().filter(|credential| seen.insert(identity(credential)));
        different.all(|Credential { messages, .. }| {
            unused.iter_mut().any(|(positions, by_values)| {
                let values = Vec::from_iter(
                    positions.iter().filter_map(|&k| Some(messages.get(k)?.to_bytes_le())),
                );
                let left = by_values.get_mut(&values).filter(|left| **left > 0);
                left.map(|left| *left -= 1).is_some()
            })
        })
    }
}

/// What sets one valid signature apart from another. Its point follows from these.
fn identity(Credential { messages, signature }: &Credential) -> Vec<[u8; 32]> {
    let scalars = [&signature.e].into_iter().chain(&signature.s).chain(messages);
    scalars.map(|scalar| scalar.to_bytes_le()).collect()
}
