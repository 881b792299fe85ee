//! One signer's part of a signature.

use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_runtime::messages;

use crate::WireScalar;
use crate::prep::Presignature;
use crate::request::Job;
use crate::request::public::Public;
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
    /// The secret factors are applied in constant time.
    pub(super) fn new(public: &Public, job: &Job, tuple: &Presignature) -> Self {
        let scheme = &public.scheme;
        Self {
            a: Summand::new(job.times_base(public, &tuple.a) + scheme.times_h0(&tuple.alpha)),
            delta: wire::Scalar(tuple.delta),
            e: wire::Scalar(tuple.e),
            s: scheme.variant().has_s().then_some(wire::Scalar(tuple.s)),
        }
    }
}
