//! What F_Setup takes from a server, and what it hands back.

use blstrs::Scalar;
use rand_core::Rng;
use serde::{Deserialize, Serialize};
use uclab_primitives::dpf::Instance;
use uclab_primitives::pcg::Correlation;
use uclab_runtime::{Bytes, Ctx};
use zeroize::Zeroize;

use crate::WireScalar;

/// What a server's vectors a, e and s grow from, in all of its instances.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NoiseSeeds {
    /// That of a, which is the left factor of every product.
    pub a: [u8; 32],
    /// That of e.
    pub e: [u8; 32],
    /// That of s.
    pub s: [u8; 32],
}

impl NoiseSeeds {
    /// Fresh ones, from a server's own randomness.
    pub(crate) fn draw(ctx: &Ctx) -> Self {
        let mut rho = Self::default();
        for seed in [&mut rho.a, &mut rho.e, &mut rho.s] {
            ctx.rng().fill_bytes(seed);
        }
        rho
    }
}

impl Drop for NoiseSeeds {
    fn drop(&mut self) {
        [&mut self.a, &mut self.e, &mut self.s].into_iter().for_each(Zeroize::zeroize);
    }
}

/// What one server's vector a is multiplied by: the other's key share, its e or its s.
#[derive(Clone, Copy)]
pub enum Product {
    /// A VOLE with the other's [`Config::vole_scalar`](super::Config::vole_scalar).
    Key,
    /// An OLE with the other's vector e.
    E,
    /// An OLE with the other's vector s. The lean variant has none.
    S,
}

impl Product {
    /// Its name in the paths of sessions.
    pub fn name(self) -> &'static str {
        match self {
            Self::Key => "vole",
            Self::E => "ole-e",
            Self::S => "ole-s",
        }
    }

    /// Whether it is a VOLE or an OLE.
    pub fn correlation(self) -> Correlation {
        match self {
            Self::Key => Correlation::Vole,
            Self::E | Self::S => Correlation::Ole,
        }
    }

    /// The instance of this product in which the vector a is that of server `left`.
    pub fn instance(self, session: &[u8], left: u16, right: u16) -> Instance {
        Instance::new(session, self.name(), left.into(), right.into())
    }
}

/// A server's encoded seeds with one peer. Start from `default`, and fill in [`Self::halves_mut`].
///
/// It can be a field of a message. Seeds that do not decode abort the expansion, with the check
/// `seeds-well-formed`.
#[derive(Default, Serialize, Deserialize)]
pub struct PairSeeds {
    pub(super) vole: [Bytes; 2],
    pub(super) ole_e: [Bytes; 2],
    pub(super) ole_s: [Bytes; 2],
    /// The pair's key for the masks of the Adapt step: a random scalar that both servers have, and
    /// nobody else. With only one signer set there is none.
    pub mask_key: Option<WireScalar>,
}

/// A server's half of one instance, with all that it takes to decode it.
#[derive(Clone, Copy)]
pub(crate) struct EncodedSeed<'a> {
    pub(crate) correlation: Correlation,
    pub(crate) instance: Instance,
    pub(crate) bytes: &'a Bytes,
}

impl PairSeeds {
    /// The halves that server `own` has of a product with `peer`: first the one with its own a.
    pub(crate) fn halves(
        &self,
        product: Product,
        session: &[u8],
        own: u16,
        peer: u16,
    ) -> [EncodedSeed<'_>; 2] {
        let [with_own_a, with_peers_a] = match product {
            Product::Key => &self.vole,
            Product::E => &self.ole_e,
            Product::S => &self.ole_s,
        };
        let half = |bytes, left, right| EncodedSeed {
            correlation: product.correlation(),
            instance: product.instance(session, left, right),
            bytes,
        };
        [half(with_own_a, own, peer), half(with_peers_a, peer, own)]
    }

    /// The server's halves of the two instances of `product`: first that with its own a, and then
    /// that with the peer's. The lean variant leaves those of [`Product::S`] empty.
    pub fn halves_mut(&mut self, product: Product) -> &mut [Bytes; 2] {
        match product {
            Product::Key => &mut self.vole,
            Product::E => &mut self.ole_e,
            Product::S => &mut self.ole_s,
        }
    }

    /// Their size in bytes.
    pub(crate) fn len(&self) -> usize {
        let seeds = [&self.vole, &self.ole_e, &self.ole_s].into_iter().flatten();
        let mask_key = self.mask_key.map_or(0, |key| key.0.to_bytes_le().len());
        seeds.map(|seed| seed.len()).sum::<usize>() + mask_key
    }
}

/// All that F_Setup gives one server.
pub struct SetupOutput {
    /// Its seeds with each peer, in rising order of peers.
    pub pairs: Vec<PairSeeds>,
    pub(crate) coins: Option<[u8; 32]>,
    pub(crate) key_shifts: Vec<Scalar>,
    pub(crate) is_checked: bool,
}

impl SetupOutput {
    /// These seeds, and nothing beside them.
    pub fn new(pairs: Vec<PairSeeds>) -> Self {
        Self { pairs, coins: None, key_shifts: Vec::new(), is_checked: false }
    }

    /// The generator's public values are drawn from `coins`, which must be the same at all servers.
    /// Without this they are drawn from the id of the setup's session, and so are known before it.
    #[must_use]
    pub fn with_coins(self, coins: [u8; 32]) -> Self {
        Self { coins: Some(coins), ..self }
    }

    /// For a setup that has put other scalars into the VOLE instances: what each peer's lacks of
    /// its `Config::vole_scalar`, in rising order of peers.
    #[must_use]
    pub fn with_key_shifts(self, key_shifts: Vec<Scalar>) -> Self {
        Self { key_shifts, ..self }
    }

    /// Claims that the seeds of all servers that got through fit each other, whatever was done to
    /// a cheater's messages. The referee then reports `spoilt-batch` where they do not.
    #[must_use]
    pub fn checked(self) -> Self {
        Self { is_checked: true, ..self }
    }
}
