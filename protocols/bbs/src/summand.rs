//! Points that matter only in their sum.
//!
//! Checking the subgroup takes three times as long as decompressing. So it is checked once, for the
//! sum, and point by point only to find a culprit. Cheaters whose errors cancel gain nothing: valid
//! points with the same sum would have had the same effect.

use blstrs::{G1Affine, G1Projective};
use group::Group;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uclab_runtime::codec::{Atom, Mutation, deserialize_atom, serialize_atom};
use uclab_runtime::{Abort, Ctx, PartyId, Rng};

use crate::WirePoint;

/// A point on the curve, perhaps outside the subgroup. On the wire it is a [`WirePoint`].
#[derive(Clone, Copy)]
pub(crate) struct Summand(G1Affine);

impl Summand {
    pub(crate) fn new(point: G1Projective) -> Self {
        Self(point.into())
    }

    /// The point, if it is in the subgroup.
    pub(crate) fn validated(self) -> Option<G1Projective> {
        bool::from(self.0.is_torsion_free()).then(|| self.0.into())
    }

    /// The same with `offset` added, for a simulator.
    pub(crate) fn plus(self, offset: G1Projective) -> Self {
        Self::new(offset + self.0)
    }
}

/// The sum of the parties' points, which is in the subgroup.
pub(crate) fn sum(
    ctx: &Ctx,
    summands: impl Iterator<Item = (PartyId, Summand)> + Clone,
) -> Result<G1Projective, Abort> {
    let sum = summands.clone().fold(G1Projective::identity(), |sum, (_, summand)| sum + summand.0);
    if G1Affine::from(sum).is_torsion_free().into() {
        return Ok(sum);
    }
    let validate =
        |(from, summand): (_, Summand)| ctx.decode::<WirePoint>(from, &summand.0.to_compressed());
    Ok(Abort::collect(summands.map(validate))?.iter().map(|point| point.0).sum())
}

impl Atom for Summand {
    const NAME: &'static str = WirePoint::NAME;
    const WIDTH: usize = WirePoint::WIDTH;
    const MUTATIONS: &'static [Mutation] = WirePoint::MUTATIONS;

    fn example() -> Self {
        Self::new(G1Projective::generator())
    }

    fn write(&self, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.0.to_compressed());
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        G1Affine::from_compressed_unchecked(bytes.try_into().ok()?).into_option().map(Self)
    }

    fn mutate(bytes: &mut [u8], mutation: Mutation, rng: &mut Rng) {
        WirePoint::mutate(bytes, mutation, rng);
    }
}

impl Serialize for Summand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_atom(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Summand {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_atom(deserializer)
    }
}

#[cfg(test)]
mod tests {
    use uclab_runtime::registry::Spec;
    use uclab_runtime::sim::Simulation;

    use super::*;

    #[test]
    fn a_sum_outside_the_subgroup_blames_a_cheater_and_errors_that_cancel_change_nothing() {
        let (spec, parties, good) = (Spec::new("sum", ""), PartyId::servers(3), Summand::example());
        let mut bytes = G1Projective::identity().to_compressed();
        Summand::mutate(
            &mut bytes,
            Mutation::SmallOrder,
            &mut rand_core::SeedableRng::from_seed([0; 32]),
        );
        let error = G1Projective::from(Summand::read(&bytes).unwrap().0);
        let run = Simulation::new(&spec, &parties).run(|env| {
            env.phase("cancelling", &parties[..1], async |ctx| {
                let summands = [good, good.plus(error), good.plus(-error)];
                let sum = sum(ctx, parties.iter().copied().zip(summands))?;
                assert_eq!(sum, G1Projective::generator() * blstrs::Scalar::from(3));
                Ok(())
            });
            env.phase("outside", &parties[..1], async |ctx| {
                sum(ctx, parties.iter().copied().zip([good, good.plus(error), good]))
            });
        });
        let [abort] = &run.unwrap().aborts[..] else { panic!("one phase aborts") };
        assert_eq!(
            (&*abort.phase, &*abort.check, abort.culprit),
            ("outside", "malformed-message", Some(parties[1]))
        );
    }
}
