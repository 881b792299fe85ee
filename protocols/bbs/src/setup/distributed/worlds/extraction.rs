//! A corrupt server's noise, from the choice bits of its OTs with one honest server.
//!
//! It is the chooser with its a in the VOLE, and with its e and s in the OLEs, which gives their
//! coefficients. And both parties choose with their shares of each bit of a position.

use std::collections::BTreeMap;

use uclab_primitives::digits;
use uclab_primitives::pcg::{Correlation, Factor, Noise, Params};
use uclab_runtime::{Bytes, PartyId};

use crate::setup::distributed::pairs::{instance_label, pair_label};
use crate::setup::seeds::Product;

/// The choice bits of every OT extension, by its path below the setup's session.
pub(super) type Choices = BTreeMap<String, Bytes>;

/// One honest and one corrupt server.
pub(super) struct Pair<'a> {
    pub(super) pcg: &'a Params,
    pub(super) choices: &'a Choices,
    pub(super) honest: PartyId,
    pub(super) honest_a: &'a Factor,
    pub(super) corrupt: PartyId,
}

impl Pair<'_> {
    /// The corrupt server's a if `product` is the VOLE, and otherwise its right factor.
    pub(super) fn noise(&self, product: Product) -> Option<Noise> {
        let correlation = product.correlation();
        let (left, honest_offset) = match correlation {
            Correlation::Vole => (self.corrupt, 0),
            _ => (self.honest, self.honest_a.terms[0].0),
        };
        let instance =
            format!("{}/{}", pair_label(self.honest, self.corrupt), instance_label(product, left));
        let choices =
            |step: String, sender| self.choices.get(&format!("{instance}/{step}/from-{sender}"));
        // The point function with this number has the corrupt server's term, and the other's first.
        let term = |term: usize| {
            let (mut position, depth) = (0, correlation.depth(self.pcg));
            for level in 0..depth {
                let share =
                    |sender| choices(format!("level-{level}/select"), sender)?.get(term / 8);
                let bit = (share(self.honest)? ^ share(self.corrupt)?) >> (term % 8) & 1;
                position = 2 * position + u64::from(bit);
            }
            let coefficient = digits::factor_of(choices(format!("payloads/{term}"), self.honest)?);
            Some((position.wrapping_sub(honest_offset) % (1 << depth), coefficient))
        };
        let [terms, _] = correlation.terms(self.pcg);
        (0..terms).map(term).collect::<Option<_>>().map(Noise::from_terms)
    }
}
