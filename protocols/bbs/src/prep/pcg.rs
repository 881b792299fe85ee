//! Construction 2: preprocessing from pairwise generators for VOLE and OLE.

use std::cell::Cell;
use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use rand_core::Rng;
use uclab_primitives::bbs::Variant;
use uclab_primitives::pcg::{Correlation, Expander, Noise, Seed, Workers};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::{Ctx, Pending};
use zeroize::Zeroizing;

use super::adapt::{Cross, Wanted, adapt};
use super::pcf::Functions;
use super::{Config, Prep, Presignature, Seeds, Tuples};
use crate::KeyShare;
use crate::setup::{EncodedSeed, NoiseSeeds, PairSeeds, Product, Setup};

const SCALAR_BYTES: usize = 32;

pub(crate) struct PcgPrep {
    pub(crate) config: Config,
    pub(crate) setup: Rc<dyn Setup>,
}

impl Prep for PcgPrep {
    fn setup<'a>(&'a self, ctx: Ctx, key: &'a KeyShare) -> Pending<'a, Box<dyn Seeds>> {
        Box::pin(async move {
            // Step 2
            let mut rho = NoiseSeeds::default();
            for seed in [&mut rho.a, &mut rho.e, &mut rho.s] {
                ctx.rng().fill_bytes(seed);
            }
            let ctx = ctx.child("seeds");
            let pairs = self.setup.deal(ctx.clone(), key, &rho).await?;
            let own = size_of::<NoiseSeeds>() + SCALAR_BYTES;
            ctx.stored(own + pairs.iter().map(PairSeeds::len).sum::<usize>());
            let (config, key, session) = (self.config, key.clone(), *ctx.session_id());
            Ok(Box::new(PcgSeeds { config, key, session, rho, pairs }) as _)
        })
    }
}

pub(crate) struct PcgSeeds {
    pub(crate) config: Config,
    pub(crate) key: KeyShare,
    /// The public vector comes from the setup's session, which no party chooses.
    pub(crate) session: [u8; 32],
    pub(crate) rho: NoiseSeeds,
    /// In rising order of peers.
    pub(crate) pairs: Vec<PairSeeds>,
}

/// One value per index of a batch. The lean variant leaves those for s empty.
type Column = Zeroizing<Vec<Scalar>>;

fn entry(column: &Column, index: u64) -> Scalar {
    index
        .checked_rem(column.len() as u64)
        .map_or(Scalar::ZERO, |position| column[position as usize])
}

/// The number of columns that a server keeps.
fn columns(config: &Config) -> usize {
    let (s, peers) = (usize::from(config.variant.has_s()), usize::from(config.n) - 1);
    if config.t == config.n { 3 + 2 * s } else { 2 + s + peers * (3 + s) }
}

/// Roughly the most memory that all servers' seeds and presignatures need.
pub(crate) fn memory(config: &Config) -> u64 {
    // The twiddles, the public vector, a polynomial per pair of its entries, and their sum twice.
    let c = config.pcg.compression() as u64;
    let working_columns = c + c * (c + 1) / 2 + 2;
    // Decoded seeds, with their index, take about three times their bytes.
    const DECODED_COPIES: u64 = 3;
    let (n, column) = (u64::from(config.n), (config.pcg.batch() * SCALAR_BYTES) as u64);
    let oles = if config.variant.has_s() { 4 } else { 2 };
    if let Some(pcf) = config.pcf {
        return n * (n - 1) * oles * pcf.size(Correlation::Ole)[1] * (1 + DECODED_COPIES);
    }
    let seeds = (n - 1) * oles * Correlation::Ole.seed_len(&config.pcg) as u64;
    (n * columns(config) as u64 + working_columns) * column + (n + DECODED_COPIES) * seeds
}

struct Cores<'a>(&'a Ctx);

impl Workers for Cores<'_> {
    fn run<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        self.0.parallel(count, job)
    }
}

impl Seeds for PcgSeeds {
    fn expand(&self, ctx: &Ctx) -> Box<dyn Tuples> {
        if let Some(params) = self.config.pcf {
            return Box::new(Functions::new(params, self));
        }
        let (total, done) = (columns(&self.config), Cell::new(0.0));
        let expanded = self.expand_on(&Cores(ctx), || {
            done.update(|done| done + 1.0);
            ctx.progress(done.get() / total as f64);
        });
        ctx.stored(total * self.config.pcg.batch() * SCALAR_BYTES);
        Box::new(expanded)
    }
}

/// A server's seeds with one peer, by product. In each pair, the first has the server's own a.
pub(super) struct PeerSeeds<'a> {
    pub(super) key: [EncodedSeed<'a>; 2],
    pub(super) e: [EncodedSeed<'a>; 2],
    pub(super) s: [EncodedSeed<'a>; 2],
    pub(super) mask_key: Option<Scalar>,
}

impl PcgSeeds {
    /// In rising order of peers.
    pub(super) fn by_peer(&self) -> impl Iterator<Item = PeerSeeds<'_>> {
        let own = self.key.number;
        let peers = (1..=self.config.n).filter(move |&peer| peer != own);
        peers.zip(&self.pairs).map(move |(peer, pair)| {
            let halves = |product| pair.halves(product, &self.session, own, peer);
            PeerSeeds {
                key: halves(Product::Key),
                e: halves(Product::E),
                s: halves(Product::S),
                mask_key: pair.mask_key.map(|key| key.0),
            }
        })
    }

    /// Step 3. It calls `tick` after each column.
    pub(crate) fn expand_on(&self, workers: &impl Workers, tick: impl Fn()) -> Expanded {
        let (params, has_s) = (&self.config.pcg, self.config.variant.has_s());
        let expander = Expander::new(*params, &self.session, workers);
        let column = |values: Vec<Scalar>| {
            tick();
            Column::new(values)
        };
        let vector = |rho| column(expander.vector(&Noise::derive(params, rho)));
        let shares = |encoded: &[EncodedSeed]| {
            let decode = |seed: &EncodedSeed| {
                Seed::decode(params, &seed.instance, seed.correlation, seed.bytes)
            };
            let seeds = workers.run(encoded.len(), |index| decode(&encoded[index]));
            let seeds = seeds.iter().map(|seed| seed.as_ref().expect("F_Setup's seeds are valid"));
            column(expander.shares(&seeds.collect::<Vec<_>>()))
        };
        let if_s = |make: &dyn Fn() -> Column| if has_s { make() } else { Column::default() };
        let own = [vector(&self.rho.a), vector(&self.rho.e), if_s(&|| vector(&self.rho.s))];

        if self.config.has_several_signer_sets() {
            let cross = self.by_peer().map(|seeds| {
                let [peer_key, own_key] = seeds.key.map(|seed| shares(&[seed]));
                let columns = [peer_key, own_key, shares(&seeds.e), if_s(&|| shares(&seeds.s))];
                CrossColumns { columns, mask_key: seeds.mask_key.map(Zeroizing::new) }
            });
            return Expanded::AnySigners {
                key: self.key.clone().into(),
                variant: self.config.variant,
                own,
                cross: cross.collect(),
            };
        }
        // With n-of-n the signer set is known, so everything is summed before it is transformed,
        // and steps 6 and 7 happen now. F_Setup has put the Lagrange coefficients into the seeds.
        let for_delta = self.by_peer().flat_map(|seeds| [seeds.key, seeds.e].concat());
        let mut delta = shares(&Vec::from_iter(for_delta));
        let mut alpha = if_s(&|| shares(&Vec::from_iter(self.by_peer().flat_map(|seeds| seeds.s))));
        let key = self.config.vole_scalar(self.key.number, &self.key.secret);
        let [a, e, s] = own;
        delta.iter_mut().zip(a.iter().zip(e.iter())).for_each(|(d, (a, e))| *d += a * (e + key));
        alpha.iter_mut().zip(a.iter().zip(s.iter())).for_each(|(alpha, (a, s))| *alpha += a * s);
        Expanded::AllSigners([a, e, s, delta, alpha])
    }
}

pub(crate) enum Expanded {
    /// Finished presignatures.
    AllSigners([Column; 5]),
    /// a, e and s, and the cross terms with each peer.
    AnySigners { key: Box<KeyShare>, variant: Variant, own: [Column; 3], cross: Vec<CrossColumns> },
}

/// A [`Cross`] for every index.
pub(crate) struct CrossColumns {
    columns: [Column; 4],
    mask_key: Option<Zeroizing<Scalar>>,
}

impl Expanded {
    /// Steps 5 to 8.
    pub(crate) fn at(&self, index: u64, signers: &Quorum) -> Presignature {
        let entry = |column| entry(column, index);
        match self {
            Self::AllSigners(columns) => Presignature::from_array(columns.each_ref().map(entry)),
            Self::AnySigners { key, variant, own, cross } => {
                let wanted = Wanted { variant: *variant, index, signers };
                adapt(key, wanted, own.each_ref().map(entry), |peer| {
                    let CrossColumns { columns, mask_key } =
                        &cross[super::peer_position(key, peer)];
                    let [peer_key, own_key, e, s] = columns.each_ref().map(entry);
                    Cross { peer_key, own_key, e, s, mask_key: mask_key.as_deref().copied() }
                })
            }
        }
    }
}

impl Tuples for Expanded {
    fn tuple<'a>(
        &'a self,
        ctx: &'a Ctx,
        index: u64,
        signers: &'a Quorum,
    ) -> Pending<'a, Presignature> {
        Box::pin(async move { Ok(ctx.span("adapt", || self.at(index, signers))) })
    }
}
