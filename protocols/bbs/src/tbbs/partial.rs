//! One signer's part of a signature.

use blstrs::G1Projective;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_primitives::bbs::Scheme;
use uclab_runtime::messages;

use crate::WireScalar;
use crate::prep::Presignature;
use crate::summand::Summand;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PartialSignature {
    pub(crate) a: Summand,
    pub(crate) delta: WireScalar,
    pub(crate) e: WireScalar,
    pub(crate) s: Option<WireScalar>,
}

messages!(PartialSignature = "partial-signature");

impl PartialSignature {
    /// `base` is `g1 + sum of m_k * h_k`. The secret factors are applied in constant time.
    pub(super) fn new(scheme: &Scheme, base: &G1Projective, tuple: &Presignature) -> Self {
        Self {
            a: Summand::new(base * tuple.a + scheme.times_h0(&tuple.alpha)),
            delta: wire::Scalar(tuple.delta),
            e: wire::Scalar(tuple.e),
            s: scheme.variant().has_s().then_some(wire::Scalar(tuple.s)),
        }
    }
}
