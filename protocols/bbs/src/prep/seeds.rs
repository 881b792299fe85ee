//! What Constructions 2 and 6 share: a server draws its noise, and gets its seeds from F_Setup.

use blstrs::Scalar;
use uclab_runtime::{Abort, Ctx, Requirement};

use crate::KeyShare;
use crate::setup::{Config, EncodedSeed, NoiseSeeds, PairSeeds, Product, Setup, SetupOutput};

pub(super) const SCALAR_BYTES: usize = 32;
/// Decoded seeds, with their index, take about three times their bytes.
pub(super) const DECODED_COPIES: u64 = 3;

pub(crate) const SEEDS_WELL_FORMED: Requirement = Requirement::new(
    "seeds-well-formed",
    "The setup has given seeds that decode for every peer, and a mask key where one is needed",
);

pub(super) struct ServerSeeds {
    pub(super) config: Config,
    pub(super) key: KeyShare,
    /// That of the setup, to which its instances are tied.
    pub(super) session: [u8; 32],
    pub(super) rho: NoiseSeeds,
    pub(super) output: SetupOutput,
}

/// A server's seeds with one peer, by product. In each pair, the first has the server's own a.
pub(super) struct PeerSeeds<'a> {
    pub(super) key: [EncodedSeed<'a>; 2],
    pub(super) e: [EncodedSeed<'a>; 2],
    pub(super) s: [EncodedSeed<'a>; 2],
    pub(super) mask_key: Option<Scalar>,
    /// The server's share of its a times the peer's key lacks its a times this.
    pub(super) key_shift: Scalar,
}

impl ServerSeeds {
    /// Step 2.
    pub(super) async fn obtain(
        ctx: Ctx,
        setup: &dyn Setup,
        config: Config,
        key: &KeyShare,
    ) -> Result<Self, Abort> {
        let rho = NoiseSeeds::draw(&ctx);
        let ctx = ctx.child("seeds");
        let output = setup.deal(ctx.clone(), key, &rho).await?;
        let SetupOutput { pairs, key_shifts, .. } = &output;
        let has_its_mask =
            |pair: &PairSeeds| pair.mask_key.is_some() == config.has_several_signer_sets();
        let are_complete = pairs.len() + 1 == usize::from(config.n)
            && pairs.iter().all(has_its_mask)
            && [0, pairs.len()].contains(&key_shifts.len());
        ctx.require(&SEEDS_WELL_FORMED, are_complete.then_some(()), None)?;
        let own = size_of::<NoiseSeeds>() + (1 + key_shifts.len()) * SCALAR_BYTES;
        ctx.stored(own + pairs.iter().map(PairSeeds::len).sum::<usize>());
        Ok(Self { config, key: key.clone(), session: *ctx.session_id(), rho, output })
    }

    /// What the generator's public values are drawn from. No party chooses it.
    pub(super) fn coins(&self) -> [u8; 32] {
        self.output.coins.unwrap_or(self.session)
    }

    /// In rising order of peers.
    pub(super) fn by_peer(&self) -> impl Iterator<Item = PeerSeeds<'_>> {
        let own = self.key.number;
        let peers = (1..=self.config.n).filter(move |&peer| peer != own);
        peers.zip(&self.output.pairs).enumerate().map(move |(position, (peer, pair))| {
            let halves = |product| pair.halves(product, &self.session, own, peer);
            PeerSeeds {
                key: halves(Product::Key),
                e: halves(Product::E),
                s: halves(Product::S),
                mask_key: pair.mask_key.map(|key| key.0),
                key_shift: self.output.key_shifts.get(position).copied().unwrap_or_default(),
            }
        })
    }
}

/// Where `peer` stands among a server's peers.
pub(super) fn peer_position(key: &KeyShare, peer: u16) -> usize {
    usize::from(peer) - 1 - usize::from(peer > key.number)
}
