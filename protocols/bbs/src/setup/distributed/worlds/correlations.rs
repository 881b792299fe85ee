//! What a server's seeds stand for, and the servers that make them.

use std::collections::BTreeMap;

use blstrs::Scalar;
use uclab_blocks::keygen::number;
use uclab_primitives::pcg::{Expander, Noise, OneThread, Params, Seed};
use uclab_runtime::registry::Factory;
use uclab_runtime::uc::{Endings, Failure, World};
use uclab_runtime::{Ctx, Env, PartyId};

use crate::KeyShare;
use crate::setup::interface::{Config, FSetup};
use crate::setup::seeds::{EncodedSeed, NoiseSeeds, Product, SetupOutput};

/// One value per index of the batch.
pub(crate) type Vector = Vec<Scalar>;

/// The environment's input: each server's key share.
pub(crate) type Keys = BTreeMap<PartyId, KeyShare>;

/// One server's output.
#[derive(Clone)]
pub(crate) struct Correlations {
    pub(crate) a: Vector,
    /// Its right factor in each product. That of the VOLE has one scalar in every place.
    pub(crate) right: Vec<Vector>,
    /// Per peer and product: its shares with its own a, and those with the peer's.
    pub(crate) shares: BTreeMap<PartyId, Vec<[Vector; 2]>>,
}

/// The products of a variant.
pub(super) fn products(config: &Config) -> &'static [Product] {
    &[Product::Key, Product::E, Product::S][..2 + usize::from(config.variant.has_s())]
}

/// The right factor in the VOLE of the server with this `key`: its scalar, in every place.
pub(super) fn key_vector(config: &Config, key: &KeyShare, batch: usize) -> Vector {
    vec![config.vole_scalar(key.number, &key.secret); batch]
}

impl Correlations {
    fn expand(
        ctx: &Ctx,
        world: &RealWorld,
        key: &KeyShare,
        rho: &NoiseSeeds,
        output: SetupOutput,
    ) -> Option<Self> {
        let (RealWorld { config, pcg, .. }, session) = (world, ctx.session_id());
        let expander = Expander::new(*pcg, &output.coins?, &OneThread);
        let [a, e, s] =
            [&rho.a, &rho.e, &rho.s].map(|rho| expander.vector(&Noise::derive(pcg, rho)));
        let expand = |EncodedSeed { correlation, instance, bytes }| {
            Some(expander.shares(&[&Seed::decode(pcg, &instance, correlation, bytes)?]))
        };
        let mut shares = BTreeMap::new();
        for ((peer, pair), shift) in
            ctx.others().into_iter().zip(&output.pairs).zip(&output.key_shifts)
        {
            let of_product = |&product: &Product| {
                let halves = pair.halves(product, session, key.number, number(peer));
                Some([expand(halves[0])?, expand(halves[1])?])
            };
            let mut with_peer: Vec<_> =
                products(config).iter().map(of_product).collect::<Option<_>>()?;
            with_peer[0][0].iter_mut().zip(&a).for_each(|(share, a)| *share += a * shift);
            shares.insert(peer, with_peer);
        }
        let scalar = key_vector(config, key, pcg.batch());
        let right = [scalar, e, s].into_iter().take(products(config).len()).collect();
        Some(Self { a, right, shares })
    }

    /// The shares that `peer`, whose vectors are those of `other`, must have to fit these.
    pub(crate) fn complement(&self, other: &Self, peer: PartyId) -> Vec<[Vector; 2]> {
        let missing = |left: &Vector, right: &Vector, shares: &Vector| {
            left.iter().zip(right).zip(shares).map(|((x, y), share)| x * y - share).collect()
        };
        let of_product = |(product, [with_own_a, with_peers_a]): (usize, &[Vector; 2])| {
            [
                missing(&other.a, &self.right[product], with_peers_a),
                missing(&self.a, &other.right[product], with_own_a),
            ]
        };
        self.shares[&peer].iter().enumerate().map(of_product).collect()
    }
}

/// Whether the shares of two servers add up to the products. `None` unless both have an output.
pub(crate) fn fit(endings: &Endings<Correlations>, [one, other]: [PartyId; 2]) -> Option<bool> {
    let (first, second) = (endings[&one].output()?, endings[&other].output()?);
    Some(first.complement(second, other) == second.shares[&one])
}

/// The servers run the setup, and expand their seeds.
#[derive(Clone)]
pub(crate) struct RealWorld {
    pub(crate) config: Config,
    pub(crate) pcg: Params,
    pub(crate) setup: Factory<FSetup>,
}

impl World<Keys, Correlations> for RealWorld {
    fn activate(&mut self, env: &mut Env, keys: &Keys) -> Result<Endings<Correlations>, Failure> {
        let setup = self.setup.build(env);
        let outputs = env.phase("setup", &PartyId::servers(self.config.n), async |ctx| {
            let (key, rho) = (&keys[&ctx.me()], NoiseSeeds::draw(ctx));
            let output = setup.deal(ctx.clone(), key, &rho).await?;
            Ok(Correlations::expand(ctx, self, key, &rho, output).expect("its own seeds decode"))
        });
        Ok(outputs.endings(Correlations::clone))
    }
}
