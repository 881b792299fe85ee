//! Construction 2: preprocessing from pairwise generators for VOLE and OLE.

use std::cell::Cell;
use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use uclab_primitives::bbs::Variant;
use uclab_primitives::pcg::{Correlation, Expander, Noise, Params, Seed, Workers};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::{Abort, Ctx, Pending};
use zeroize::Zeroizing;

use super::adapt::{Cross, Wanted, adapt};
use super::interface::{Prep, Presignature, Seeds, Tuples};
use super::seeds::{DECODED_COPIES, SCALAR_BYTES, SEEDS_WELL_FORMED, ServerSeeds, peer_position};
use crate::KeyShare;
use crate::cores::Cores;
use crate::setup::{Config, EncodedSeed, Setup};

pub(crate) struct PcgPrep {
    pub(crate) config: Config,
    pub(crate) params: Params,
    pub(crate) setup: Rc<dyn Setup>,
}

impl Prep for PcgPrep {
    fn batch(&self) -> Option<u64> {
        Some(self.params.batch() as u64)
    }

    fn setup<'a>(&'a self, ctx: Ctx, key: &'a KeyShare) -> Pending<'a, Box<dyn Seeds>> {
        Box::pin(async move {
            let seeds = ServerSeeds::obtain(ctx, &*self.setup, self.config, key).await?;
            Ok(Box::new(PcgSeeds { params: self.params, seeds }) as _)
        })
    }
}

pub(super) struct PcgSeeds {
    pub(super) params: Params,
    pub(super) seeds: ServerSeeds,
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
pub(super) fn memory(config: &Config, params: &Params) -> u64 {
    // The twiddles, the public vector, a polynomial per pair of its entries, and their sum twice.
    let c = params.compression() as u64;
    let working_columns = c + c * (c + 1) / 2 + 2;
    let (n, column) = (u64::from(config.n), (params.batch() * SCALAR_BYTES) as u64);
    let oles = if config.variant.has_s() { 4 } else { 2 };
    let seeds = (n - 1) * oles * Correlation::Ole.seed_len(params) as u64;
    (n * columns(config) as u64 + working_columns) * column + (n + DECODED_COPIES) * seeds
}

impl Seeds for PcgSeeds {
    fn expand(&self, ctx: &Ctx) -> Result<Box<dyn Tuples>, Abort> {
        let (total, done) = (columns(&self.seeds.config), Cell::new(0.0));
        let expanded = self.expand_on(&Cores(ctx), || {
            done.update(|done| done + 1.0);
            ctx.progress(done.get() / total as f64);
        });
        let expanded = ctx.require(&SEEDS_WELL_FORMED, expanded, None)?;
        ctx.stored(total * self.params.batch() * SCALAR_BYTES);
        Ok(Box::new(Batch { expanded, is_checked: self.seeds.output.is_checked }))
    }
}

impl PcgSeeds {
    /// Step 3. It calls `tick` after each column. `None` if a seed does not decode.
    pub(super) fn expand_on(&self, workers: &impl Workers, tick: impl Fn()) -> Option<Expanded> {
        let Self { params, seeds: own_seeds } = self;
        let ServerSeeds { config, key, rho, .. } = own_seeds;
        let expander = Expander::new(*params, &own_seeds.coins(), workers);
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
            let seeds: Option<Vec<&Seed>> = seeds.iter().map(Option::as_ref).collect();
            Some(column(expander.shares(&seeds?)))
        };
        let if_s = |make: &dyn Fn() -> Option<Column>| {
            if config.variant.has_s() { make() } else { Some(Column::default()) }
        };
        let own = [vector(&rho.a), vector(&rho.e), if_s(&|| Some(vector(&rho.s)))?];

        if config.has_several_signer_sets() {
            let cross = own_seeds.by_peer().map(|seeds| {
                let [peer_key, own_key] = seeds.key.map(|seed| shares(&[seed]));
                let mut peer_key = peer_key?;
                let shares_with_a = peer_key.iter_mut().zip(own[0].iter());
                shares_with_a.for_each(|(share, a)| *share += a * seeds.key_shift);
                let columns = [peer_key, own_key?, shares(&seeds.e)?, if_s(&|| shares(&seeds.s))?];
                Some(CrossColumns { columns, mask_key: seeds.mask_key.map(Zeroizing::new) })
            });
            let cross = cross.collect::<Option<_>>()?;
            return Some(Expanded::AnySigners {
                key: key.clone().into(),
                variant: config.variant,
                own,
                cross,
            });
        }
        // With n-of-n the signer set is known, so everything is summed before it is transformed,
        // and steps 6 and 7 happen now. F_Setup has put the Lagrange coefficients into the seeds.
        let for_delta = own_seeds.by_peer().flat_map(|seeds| [seeds.key, seeds.e].concat());
        let mut delta = shares(&Vec::from_iter(for_delta))?;
        let mut alpha =
            if_s(&|| shares(&Vec::from_iter(own_seeds.by_peer().flat_map(|seeds| seeds.s))))?;
        let shifts: Scalar = own_seeds.by_peer().map(|seeds| seeds.key_shift).sum();
        let key = config.vole_scalar(key.number, &key.secret) + shifts;
        let [a, e, s] = own;
        delta.iter_mut().zip(a.iter().zip(e.iter())).for_each(|(d, (a, e))| *d += a * (e + key));
        alpha.iter_mut().zip(a.iter().zip(s.iter())).for_each(|(alpha, (a, s))| *alpha += a * s);
        Some(Expanded::AllSigners([a, e, s, delta, alpha]))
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
                    let CrossColumns { columns, mask_key } = &cross[peer_position(key, peer)];
                    let [peer_key, own_key, e, s] = columns.each_ref().map(entry);
                    Cross { peer_key, own_key, e, s, mask_key: mask_key.as_deref().copied() }
                })
            }
        }
    }
}

struct Batch {
    expanded: Expanded,
    /// Whether its setup claims to catch every cheat.
    is_checked: bool,
}

impl Tuples for Batch {
    fn tuple<'a>(
        &'a self,
        ctx: &'a Ctx,
        index: u64,
        signers: &'a Quorum,
    ) -> Pending<'a, Presignature> {
        Box::pin(async move { Ok(ctx.span("adapt", || self.expanded.at(index, signers))) })
    }

    fn for_the_referee(&self, index: u64, signers: &Quorum) -> Option<Presignature> {
        self.is_checked.then(|| self.expanded.at(index, signers))
    }
}
