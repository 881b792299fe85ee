//! Where a message's fields lie in its bytes, learnt from its serde type. Tampering works on the
//! bytes, because an off-curve point has no typed value.

use std::ops::Range;

use rand_core::Rng as _;
use serde_reflection::{ContainerFormat, Format, Registry, Samples, Tracer, TracerConfig};

use crate::codec::atom::{Atom, Mutation};
use crate::codec::encoding::decode;
use crate::codec::message::Message;
use crate::rng::Rng;

const LENGTH_BYTES: usize = 8;

/// The type of a field that can be tampered with.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub(crate) kind: &'static str,
    pub(crate) mutations: &'static [Mutation],
    pub(crate) mutate: fn(&mut [u8], Mutation, &mut Rng),
    /// `None` if a length comes first.
    width: Option<usize>,
}

impl Leaf {
    fn plain(kind: &'static str, width: Option<usize>) -> Self {
        let mutations = &[Mutation::PlusOne, Mutation::Zero, Mutation::Random];
        Self { kind, mutations, mutate: mutate_integer, width }
    }
}

fn mutate_integer(bytes: &mut [u8], mutation: Mutation, rng: &mut Rng) {
    match mutation {
        Mutation::Random => rng.fill_bytes(bytes),
        Mutation::PlusOne => {
            for byte in bytes {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
        }
        _ => bytes.fill(0),
    }
}

/// An [`Atom`] without its type.
#[derive(Clone, Copy)]
pub(crate) struct KnownAtom {
    leaf: Leaf,
    trace_example: fn(&mut Tracer, &mut Samples) -> serde_reflection::Result<()>,
}

impl KnownAtom {
    pub(crate) fn of<A: Atom>() -> Self {
        Self {
            leaf: Leaf {
                kind: A::NAME,
                mutations: A::MUTATIONS,
                mutate: A::mutate,
                width: Some(A::WIDTH),
            },
            trace_example: |tracer, samples| tracer.trace_value(samples, &A::example()).map(drop),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.leaf.kind
    }
}

#[derive(Clone)]
pub(crate) enum Shape {
    Leaf(Leaf),
    Optional(Box<Shape>),
    /// With its length if that is fixed.
    List(Box<Shape>, Option<usize>),
    Fields(Vec<(String, Shape)>),
    /// An enum, a map or a recursive type. What comes after it cannot be found.
    Opaque,
}

impl Shape {
    pub(crate) fn of<M: Message>(atoms: &[KnownAtom]) -> serde_reflection::Result<Self> {
        let (mut tracer, mut samples) = (Tracer::new(TracerConfig::default()), Samples::new());
        atoms.iter().try_for_each(|atom| (atom.trace_example)(&mut tracer, &mut samples))?;
        let (format, _) = tracer.trace_type::<M>(&samples)?;
        Ok(Types { atoms, containers: tracer.registry_unchecked() }.shape(&format, &[]))
    }

    /// Every leaf with its dotted path. Lists and options add nothing to a path.
    pub(crate) fn leaves(&self) -> Vec<(String, Leaf)> {
        match self {
            Self::Leaf(leaf) => vec![(String::new(), *leaf)],
            Self::Optional(inner) | Self::List(inner, _) => inner.leaves(),
            Self::Opaque => Vec::new(),
            Self::Fields(fields) => fields
                .iter()
                .flat_map(|(name, shape)| {
                    shape.leaves().into_iter().map(move |(path, leaf)| {
                        (
                            if path.is_empty() { name.clone() } else { format!("{name}.{path}") },
                            leaf,
                        )
                    })
                })
                .collect(),
        }
    }

    /// The first value at `path`. `None` if there is none, or the bytes do not have this shape.
    pub(crate) fn locate(&self, path: &str, bytes: &[u8]) -> Option<(Range<usize>, Leaf)> {
        let (wanted, mut found) = (Vec::from_iter(path.split('.')), None);
        Walk { bytes, offset: 0 }.visit(self, &mut Vec::new(), &mut |path, range, leaf| {
            if found.is_none() && path == wanted {
                found = Some((range, leaf));
            }
        });
        found
    }

    /// The paths of the fields in which two messages differ, by the layout of the `original`.
    pub(crate) fn differences(&self, original: &[u8], changed: &[u8]) -> Vec<String> {
        let (mut walk, mut paths) = (Walk { bytes: original, offset: 0 }, Vec::new());
        walk.visit(self, &mut Vec::new(), &mut |path, range, _| {
            if original.get(range.clone()) != changed.get(range) && !paths.contains(&path.join("."))
            {
                paths.push(path.join("."));
            }
        });
        paths
    }
}

struct Types<'a> {
    atoms: &'a [KnownAtom],
    containers: Registry,
}

impl Types<'_> {
    fn shape(&self, format: &Format, enclosing: &[&str]) -> Shape {
        let integer = |width| Shape::Leaf(Leaf::plain("integer", Some(width)));
        let boxed = |inner| Box::new(self.shape(inner, enclosing));
        match format {
            Format::Unit => Shape::Fields(Vec::new()),
            Format::Bool | Format::U8 | Format::I8 => integer(1),
            Format::U16 | Format::I16 => integer(2),
            Format::U32 | Format::I32 | Format::F32 => integer(4),
            Format::U64 | Format::I64 | Format::F64 => integer(8),
            Format::U128 | Format::I128 => integer(16),
            Format::Bytes | Format::Str => Shape::Leaf(Leaf::plain("bytes", None)),
            Format::TupleArray { content, size } if **content == Format::U8 => {
                Shape::Leaf(Leaf::plain("bytes", Some(*size)))
            }
            Format::TupleArray { content, size } => Shape::List(boxed(content), Some(*size)),
            Format::Seq(inner) => Shape::List(boxed(inner), None),
            Format::Option(inner) => Shape::Optional(boxed(inner)),
            Format::Tuple(parts) => self.numbered(parts, enclosing),
            Format::TypeName(name) if !enclosing.contains(&name.as_str()) => {
                self.named(name, &[enclosing, &[name]].concat())
            }
            _ => Shape::Opaque,
        }
    }

    fn named(&self, name: &str, enclosing: &[&str]) -> Shape {
        if let Some(atom) = self.atoms.iter().find(|atom| atom.leaf.kind == name) {
            return Shape::Leaf(atom.leaf);
        }
        match self.containers.get(name) {
            Some(ContainerFormat::UnitStruct) => Shape::Fields(Vec::new()),
            Some(ContainerFormat::NewTypeStruct(inner)) if enclosing.len() > 1 => {
                self.shape(inner, enclosing)
            }
            Some(ContainerFormat::NewTypeStruct(inner)) => {
                self.numbered(std::slice::from_ref(inner), enclosing)
            }
            Some(ContainerFormat::TupleStruct(parts)) => self.numbered(parts, enclosing),
            Some(ContainerFormat::Struct(fields)) => Shape::Fields(
                fields.iter().map(|f| (f.name.clone(), self.shape(&f.value, enclosing))).collect(),
            ),
            Some(ContainerFormat::Enum(_)) | None => Shape::Opaque,
        }
    }

    fn numbered(&self, parts: &[Format], enclosing: &[&str]) -> Shape {
        let shapes = parts.iter().map(|part| self.shape(part, enclosing));
        Shape::Fields(shapes.enumerate().map(|(i, shape)| (i.to_string(), shape)).collect())
    }
}

struct Walk<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl Walk<'_> {
    /// Steps over one value, and shows each leaf in it to `see`. `None` ends the walk.
    fn visit<'s>(
        &mut self,
        shape: &'s Shape,
        path: &mut Vec<&'s str>,
        see: &mut impl FnMut(&[&str], Range<usize>, Leaf),
    ) -> Option<()> {
        match shape {
            Shape::Leaf(leaf) => {
                let width = leaf.width.or_else(|| self.length())?;
                see(path, self.take(width)?, *leaf);
                Some(())
            }
            Shape::Optional(inner) => {
                let tag = self.take(1)?.start;
                if self.bytes[tag] == 0 { Some(()) } else { self.visit(inner, path, see) }
            }
            Shape::List(inner, length) => {
                let length = length.or_else(|| self.length())?;
                (0..length).try_for_each(|_| self.visit(inner, path, see))
            }
            Shape::Fields(fields) => fields.iter().try_for_each(|(name, shape)| {
                path.push(name);
                self.visit(shape, path, see)?;
                path.pop().map(drop)
            }),
            Shape::Opaque => None,
        }
    }

    fn take(&mut self, width: usize) -> Option<Range<usize>> {
        let end = self.offset.checked_add(width).filter(|&end| end <= self.bytes.len())?;
        Some(std::mem::replace(&mut self.offset, end)..end)
    }

    fn length(&mut self) -> Option<usize> {
        let range = self.take(LENGTH_BYTES)?;
        decode(&self.bytes[range]).filter(|&length| length <= self.bytes.len())
    }
}
