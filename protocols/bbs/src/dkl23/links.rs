//! The one-time setup: seeds for sharings of zero, and a multiplier for every ordered pair.

use std::collections::BTreeMap;

use blstrs::Scalar;
use uclab_blocks::mul::{self, Alice, Bob, Demand, FMul};
use uclab_blocks::zero::{self, FZero, ZeroShares};
use uclab_runtime::registry::{Factory, Invalid, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};

use crate::Committee;
use crate::KeyShare;

/// What a party keeps from the setup. A client, if clients take part, is Bob to every server.
#[derive(Default)]
pub(crate) struct PairwiseSetup {
    pub(super) key: Option<KeyShare>,
    pub(super) zero: Option<Box<dyn ZeroShares<Scalar>>>,
    /// By the peer that is Bob.
    pub(super) alice: BTreeMap<PartyId, Box<dyn Alice<Scalar>>>,
    /// By the peer that is Alice.
    pub(super) bob: BTreeMap<PartyId, Box<dyn Bob<Scalar>>>,
}

/// Roughly how many messages one signer sends another for a signature.
pub(super) const MESSAGES_PER_PAIR: u64 = 9;

pub(super) fn declare(spec: Spec) -> Spec {
    spec.phase("setup").with(mul::declare::<Scalar>).with(zero::declare::<Scalar>)
}

/// The functionalities that the setup is built on.
pub(super) struct Realizations {
    multiplier: Factory<FMul<Scalar>>,
    zero: Factory<FZero<Scalar>>,
}

impl Realizations {
    pub(super) fn plan(
        settings: &mut Settings,
        committee: &Committee,
        products_per_request: u64,
    ) -> Result<Self, Invalid> {
        let [n, t] = [committee.n, committee.t].map(u64::from);
        let demand = Demand { setups: n * n, open_products: t * t, products_per_request };
        Ok(Self { multiplier: settings.resolve(&demand)?, zero: settings.resolve(&())? })
    }
}

/// The session of one multiplier, or of one product.
pub(super) fn pair(ctx: &Ctx, alice: PartyId, bob: PartyId) -> Ctx {
    ctx.among(format_args!("mul/{alice}-{bob}"), &[alice, bob])
}

enum Part {
    Zero,
    AliceTo(PartyId),
    BobTo(PartyId),
}

/// The `setup` phase.
pub(super) fn set_up(
    env: &mut Env,
    realizations: &Realizations,
    committee: &Committee,
    keys: &Outputs<KeyShare>,
    with_clients: bool,
) -> Outputs<PairwiseSetup> {
    let (multiplier, zero) = (realizations.multiplier.build(env), realizations.zero.build(env));
    let servers = committee.servers();
    let clients = if with_clients { env.clients() } else { Vec::new() };
    let members = [servers.clone(), clients].concat();
    env.phase("setup", &members, async |ctx| -> Result<PairwiseSetup, Abort> {
        let (me, links) = (ctx.me(), std::cell::RefCell::new(PairwiseSetup::default()));
        let mut parts = Vec::new();
        if servers.contains(&me) {
            links.borrow_mut().key = Some(keys.own(ctx)?.clone());
            parts.push(Part::Zero);
            parts.extend(ctx.others().into_iter().map(Part::AliceTo));
        }
        parts.extend(servers.iter().copied().filter(|&server| server != me).map(Part::BobTo));
        let set_up_part = async |ctx: &Ctx, part| {
            match part {
                Part::Zero => {
                    let shares = zero.setup(ctx.among("zero", &servers)).await?;
                    links.borrow_mut().zero = Some(shares);
                }
                Part::AliceTo(peer) => {
                    let alice = multiplier.alice(pair(ctx, me, peer)).await?;
                    links.borrow_mut().alice.insert(peer, alice);
                }
                Part::BobTo(peer) => {
                    let bob = multiplier.bob(pair(ctx, peer, me)).await?;
                    links.borrow_mut().bob.insert(peer, bob);
                }
            }
            Ok(())
        };
        ctx.join(parts, set_up_part).await?;
        Ok(links.into_inner())
    })
}
