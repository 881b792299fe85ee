//! Points and scalars as they cross the network: compressed, and validated on arrival.

use blstrs::{G1Projective, G2Projective};
use curve25519_dalek::RistrettoPoint;
use ff::{Field, PrimeField};
use group::{Group, GroupEncoding};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uclab_runtime::Rng;
use uclab_runtime::codec::{Atom, Mutation, deserialize_atom, serialize_atom};
use uclab_runtime::registry::Spec;
use zeroize::Zeroize;

/// A prime field whose elements can be sent.
pub trait WireField: PrimeField + Zeroize {
    /// The type's name in `uclab list`.
    const NAME: &'static str;
}

/// A prime-order group whose elements can be sent. Its `from_bytes` must check the subgroup.
pub trait Curve: Group<Scalar: WireField> + GroupEncoding {
    /// The type's name in `uclab list`.
    const NAME: &'static str;

    /// Turns a valid encoding into one that is off the curve, outside the subgroup or not reduced.
    fn invalidate(encoding: &mut Self::Repr, mutation: Mutation);

    /// Rules out the further encodings of a point that `from_bytes` accepts.
    fn is_canonical(_encoding: &[u8]) -> bool {
        true
    }
}

/// A scalar in a message. It has no `Debug`, since most are secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar<F>(pub F);

/// A group element in a message. It may be the identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point<G>(pub G);

/// Declares the points and scalars of `G`.
pub fn declare<G: Curve>(spec: Spec) -> Spec {
    spec.atom::<Point<G>>().atom::<Scalar<G::Scalar>>()
}

/// Wraps scalars for a message.
pub fn scalars<F: Copy>(values: &[F]) -> Vec<Scalar<F>> {
    values.iter().copied().map(Scalar).collect()
}

/// Unwraps scalars from a message.
pub fn values<F: Copy>(scalars: &[Scalar<F>]) -> Vec<F> {
    scalars.iter().map(|scalar| scalar.0).collect()
}

fn repr<R: Default + AsMut<[u8]>>(bytes: &[u8]) -> R {
    let mut repr = R::default();
    repr.as_mut().copy_from_slice(bytes);
    repr
}

impl<F: WireField> Atom for Scalar<F> {
    const NAME: &'static str = F::NAME;
    const WIDTH: usize = size_of::<F::Repr>();
    const MUTATIONS: &'static [Mutation] = &[
        Mutation::PlusOne,
        Mutation::Zero,
        Mutation::Random,
        Mutation::Identity,
        Mutation::NonCanonical,
    ];

    fn example() -> Self {
        Self(F::ONE)
    }

    fn write(&self, bytes: &mut [u8]) {
        bytes.copy_from_slice(self.0.to_repr().as_ref());
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        F::from_repr(repr(bytes)).into_option().map(Self)
    }

    fn mutate(bytes: &mut [u8], mutation: Mutation, rng: &mut Rng) {
        let value = match mutation {
            Mutation::PlusOne => Self::read(bytes).map_or(F::ONE, |old| old.0 + F::ONE),
            Mutation::Random => F::random(rng),
            Mutation::NonCanonical => return bytes.fill(0xff),
            _ => F::ZERO,
        };
        Self(value).write(bytes);
    }
}

impl<G: Curve> Atom for Point<G> {
    const NAME: &'static str = G::NAME;
    const WIDTH: usize = size_of::<G::Repr>();
    const MUTATIONS: &'static [Mutation] = Mutation::ALL;

    fn example() -> Self {
        Self(G::generator())
    }

    fn write(&self, bytes: &mut [u8]) {
        bytes.copy_from_slice(self.0.to_bytes().as_ref());
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        G::from_bytes(&repr(bytes)).into_option().filter(|_| G::is_canonical(bytes)).map(Self)
    }

    fn mutate(bytes: &mut [u8], mutation: Mutation, rng: &mut Rng) {
        let old = Self::read(bytes).unwrap_or_else(Self::example).0;
        let value = match mutation {
            Mutation::PlusOne => old + G::generator(),
            Mutation::Random => G::random(rng),
            Mutation::Zero | Mutation::Identity => G::identity(),
            _ => {
                let mut encoding = old.to_bytes();
                G::invalidate(&mut encoding, mutation);
                return bytes.copy_from_slice(encoding.as_ref());
            }
        };
        Self(value).write(bytes);
    }
}

macro_rules! serde_as_atom {
    ($($type:ident: $bound:ident),+) => {$(
        impl<T: $bound> Serialize for $type<T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serialize_atom(self, serializer)
            }
        }

        impl<'de, T: $bound> Deserialize<'de> for $type<T> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserialize_atom(deserializer)
            }
        }
    )+};
}
serde_as_atom!(Scalar: WireField, Point: Curve);

impl WireField for curve25519_dalek::Scalar {
    const NAME: &'static str = "ristretto-scalar";
}

impl Curve for RistrettoPoint {
    const NAME: &'static str = "ristretto-point";

    /// The group has prime order by construction, so every invalid encoding is like any other.
    fn invalidate(encoding: &mut Self::Repr, mutation: Mutation) {
        match mutation {
            Mutation::NonCanonical => encoding.fill(0xff),
            // An odd number counts as negative, and encodes nothing.
            _ => encoding[0] |= 1,
        }
    }
}

impl WireField for k256::Scalar {
    const NAME: &'static str = "secp256k1-scalar";
}

/// SEC 1's tag for a point that is given by x alone.
const COMPACT: u8 = 5;

impl Curve for k256::ProjectivePoint {
    const NAME: &'static str = "secp256k1-point";

    /// The curve has prime order, so a point outside the group is one off the curve.
    fn invalidate(encoding: &mut Self::Repr, mutation: Mutation) {
        if mutation == Mutation::NonCanonical {
            return encoding[0] = COMPACT;
        }
        // No point has x = 0.
        encoding.fill(0);
        encoding[0] = 2;
    }

    fn is_canonical(encoding: &[u8]) -> bool {
        encoding[0] != COMPACT
    }
}

impl WireField for blstrs::Scalar {
    const NAME: &'static str = "scalar";
}

impl Curve for G1Projective {
    const NAME: &'static str = "g1-point";

    fn invalidate(encoding: &mut Self::Repr, mutation: Mutation) {
        invalidate_bls::<Self>(encoding, mutation);
    }
}

impl Curve for G2Projective {
    const NAME: &'static str = "g2-point";

    fn invalidate(encoding: &mut Self::Repr, mutation: Mutation) {
        invalidate_bls::<Self>(encoding, mutation);
    }
}

fn invalidate_bls<G>(encoding: &mut G::Repr, mutation: Mutation)
where
    G: Group<Scalar = blstrs::Scalar> + GroupEncoding,
{
    const COMPRESSED: u8 = 0x80;
    let on_curve = |encoding: &G::Repr| G::from_bytes_unchecked(encoding).into_option();
    // About half of all x have a point, and next to none of those lie in the subgroup.
    let mut near_generator = (1..=u8::MAX).map(|change| {
        let mut candidate = G::generator().to_bytes();
        candidate.as_mut()[size_of::<G::Repr>() - 1] ^= change;
        candidate
    });
    match mutation {
        Mutation::OffCurve => {
            *encoding = near_generator.find(|x| on_curve(x).is_none()).expect("some x has none");
        }
        Mutation::SmallOrder => {
            let outsider = near_generator.find_map(|x| on_curve(&x)).expect("some x has a point");
            // p times the outsider, bit by bit: the library's own product assumes the subgroup.
            let bytes = (-blstrs::Scalar::ONE).to_bytes_be();
            let bits = bytes.iter().flat_map(|byte| (0..8).rev().map(move |i| byte >> i & 1 == 1));
            let step = |sum: G, bit| if bit { sum.double() + outsider } else { sum.double() };
            let torsion = bits.fold(G::identity(), step) + outsider;
            *encoding = (on_curve(encoding).unwrap_or_else(G::identity) + torsion).to_bytes();
        }
        _ => {
            encoding.as_mut().fill(0xff);
            encoding.as_mut()[0] = COMPRESSED | 0x1f;
        }
    }
}
