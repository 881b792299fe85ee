use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, SeqAccess, Visitor};
use serde::ser::SerializeTuple;
use serde::{Deserializer, Serialize, Serializer};

use crate::rng::Rng;

/// A way to change one field of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mutation {
    /// Adds one, or the generator.
    PlusOne,
    /// Zero, or the identity.
    Zero,
    /// A uniform valid value.
    Random,
    /// The same as `Zero`, by the name that suits a point.
    Identity,
    /// An encoding whose coordinate has no point.
    OffCurve,
    /// Adds a point from outside the prime-order subgroup.
    SmallOrder,
    /// An encoding that is not reduced.
    NonCanonical,
}

impl Mutation {
    /// Every mutation.
    pub const ALL: &[Self] = &[
        Self::PlusOne,
        Self::Zero,
        Self::Random,
        Self::Identity,
        Self::OffCurve,
        Self::SmallOrder,
        Self::NonCanonical,
    ];

    /// Its name in scenario files.
    pub fn name(self) -> &'static str {
        match self {
            Self::PlusOne => "plus-one",
            Self::Zero => "zero",
            Self::Random => "random",
            Self::Identity => "identity",
            Self::OffCurve => "off-curve",
            Self::SmallOrder => "small-order",
            Self::NonCanonical => "non-canonical",
        }
    }
}

const MAX_WIDTH: usize = 128;

/// A named, fixed-width, validated value: a point or a scalar.
///
/// Implement serde's traits with [`serialize_atom`] and [`deserialize_atom`].
pub trait Atom: Sized + Serialize + 'static {
    /// The type's name, unique within a protocol.
    const NAME: &'static str;
    /// The length of its encoding, at most 128.
    const WIDTH: usize;
    /// The mutations that apply to it.
    const MUTATIONS: &'static [Mutation];

    /// Any valid value.
    fn example() -> Self;
    /// Fills `WIDTH` bytes.
    fn write(&self, bytes: &mut [u8]);
    /// `None` unless the `WIDTH` bytes are the one encoding of a valid value.
    fn read(bytes: &[u8]) -> Option<Self>;
    /// Applies one of `MUTATIONS` to an encoding. The result need not be valid.
    fn mutate(bytes: &mut [u8], mutation: Mutation, rng: &mut Rng);
}

/// Writes exactly the atom's bytes, under its name.
pub fn serialize_atom<A: Atom, S: Serializer>(atom: &A, serializer: S) -> Result<S::Ok, S::Error> {
    let mut buffer = [0; MAX_WIDTH];
    atom.write(&mut buffer[..A::WIDTH]);
    serializer.serialize_newtype_struct(A::NAME, &Raw(&buffer[..A::WIDTH]))
}

/// Reads and validates what [`serialize_atom`] wrote.
pub fn deserialize_atom<'de, A: Atom, D: Deserializer<'de>>(source: D) -> Result<A, D::Error> {
    source.deserialize_newtype_struct(A::NAME, AtomVisitor(PhantomData))
}

/// A tuple has no length prefix, and words go through serde eight times faster than bytes.
struct Raw<'a>(&'a [u8]);

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (words, rest) = self.0.as_chunks();
        let mut tuple = serializer.serialize_tuple(words.len() + rest.len())?;
        words.iter().try_for_each(|word| tuple.serialize_element(&u64::from_le_bytes(*word)))?;
        rest.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

struct AtomVisitor<A>(PhantomData<A>);

impl<'de, A: Atom> Visitor<'de> for AtomVisitor<A> {
    type Value = A;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(A::NAME)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<A, D::Error> {
        inner.deserialize_tuple(A::WIDTH / 8 + A::WIDTH % 8, self)
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut elements: S) -> Result<A, S::Error> {
        let invalid = || S::Error::custom(format_args!("not a valid {}", A::NAME));
        let mut buffer = [0; MAX_WIDTH];
        let (words, rest) = buffer[..A::WIDTH].as_chunks_mut();
        for word in words {
            *word = elements.next_element::<u64>()?.ok_or_else(invalid)?.to_le_bytes();
        }
        for byte in rest {
            *byte = elements.next_element()?.ok_or_else(invalid)?;
        }
        A::read(&buffer[..A::WIDTH]).ok_or_else(invalid)
    }
}
