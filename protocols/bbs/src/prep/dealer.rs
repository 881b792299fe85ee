//! What `ideal` and `dealt` share: a trusted dealer that learns the key shares, and hands out
//! values at the moment they are needed.

use std::cell::OnceCell;
use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use rand_core::Rng;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_primitives::Transcript;
use uclab_primitives::bbs::Variant;
use uclab_primitives::sharing::{Quorum, interpolate_public};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, Env, PartyId, Pending, Requirement, Trusted, messages};

use super::adapt::Wanted;
use super::interface::{Prep, Presignature, Presigning, Seeds, Tuples};
use crate::setup::claim::{KEY_SHARES_MATCH, KeyClaim};
use crate::{KeyShare, WireScalar};

const TUPLE_CALL_WELL_FORMED: Requirement = Requirement::new(
    "tuple-call-well-formed",
    "A call to F_Prep names t distinct servers, its caller among them",
);

/// F_Prep consults the adversary with this when all servers have called it.
#[non_exhaustive]
pub struct Initialized {
    /// The public key.
    pub public_key: G2Projective,
}

#[derive(Serialize, Deserialize)]
struct InitCall {
    key: KeyClaim,
}

#[derive(Serialize, Deserialize)]
struct Ready;

#[derive(Serialize, Deserialize)]
struct TupleCall {
    index: u64,
    signers: Vec<u16>,
}

#[derive(Serialize, Deserialize)]
struct TupleOutput(Vec<WireScalar>);

messages!(InitCall = "prep-call", Ready = "prep-ready");
messages!(TupleCall = "tuple-call", TupleOutput = "tuple");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<InitCall>()
        .message::<TupleCall>()
        .requirement(&TUPLE_CALL_WELL_FORMED)
        .check(&KEY_SHARES_MATCH)
}

/// What a dealer deals.
#[derive(Clone, Copy)]
pub(super) struct Config {
    n: u16,
    t: u16,
    pub(super) variant: Variant,
    batch: Option<u64>,
}

impl Config {
    pub(super) fn new(
        &Presigning { n, t, variant, .. }: &Presigning,
        batch: Option<usize>,
    ) -> Self {
        Self { n, t, variant, batch: batch.map(|batch| batch as u64) }
    }
}

/// What the functionality knows after its initialisation.
pub(super) struct Secrets {
    pub(super) config: Config,
    /// From server 1 on.
    key_shares: Vec<Scalar>,
    coins: [u8; 32],
}

impl Secrets {
    pub(super) fn key_share(&self, server: u16) -> Scalar {
        self.key_shares[usize::from(server) - 1]
    }

    /// Values that depend on `place` alone, and not on who asks first.
    pub(super) fn draw<const N: usize>(&self, place: impl IntoIterator<Item = u64>) -> [Scalar; N] {
        let start = Transcript::new("dealer's coins").bytes(&self.coins);
        let mut rng = place.into_iter().fold(start, Transcript::number).rng();
        [(); N].map(|()| Scalar::random(&mut rng))
    }
}

/// A valid call in the Tuple phase.
pub(super) struct Query {
    pub(super) index: u64,
    pub(super) signers: Quorum,
    pub(super) caller: u16,
}

/// Turns the dealer's answer into a presignature, at the party's own cost.
pub(super) type Finish = fn(&KeyShare, Wanted, &[Scalar]) -> Presignature;

pub(super) struct Dealer {
    init: PartyId,
    tuple: PartyId,
    config: Config,
    finish: Finish,
}

impl Dealer {
    pub(super) fn new(
        env: &mut Env,
        name: &'static str,
        config: Config,
        answer: impl Fn(&Trusted, &Secrets, Query) -> Result<Vec<Scalar>, Abort> + 'static,
        finish: Finish,
    ) -> Self {
        let secrets = Rc::new(OnceCell::new());
        let slot = secrets.clone();
        let init = env.trusted(name, async move |f| {
            let learnt = initialize(f, config).await?;
            slot.get_or_init(|| learnt);
            f.send_all(f.members(), &Ready)
        });
        let tuple = env.trusted(name, async move |f| {
            let (caller, call) = f.recv_any::<TupleCall>().await?;
            let signers = Quorum::new(&call.signers, config.t.into(), config.n.into());
            let valid = signers.zip(caller.number()).zip(secrets.get());
            let valid = valid.filter(|((signers, caller), _)| signers.position(*caller).is_some());
            let ((signers, number), secrets) = f.require(&TUPLE_CALL_WELL_FORMED, valid, caller)?;
            let values = answer(f, secrets, Query { index: call.index, signers, caller: number })?;
            f.send(caller, &TupleOutput(wire::scalars(&values)))
        });
        Self { init, tuple, config, finish }
    }
}

async fn initialize(f: &Trusted, config: Config) -> Result<Secrets, Abort> {
    let calls = f.gather::<InitCall>(f.members()).await?;
    let key_shares = KeyClaim::verify_all(f, calls.iter().map(|(_, call)| &call.key))?;
    let points: Vec<_> = key_shares.iter().map(|share| G2Projective::generator() * share).collect();
    f.consult(Initialized { public_key: interpolate_public(&points, config.t.into()).0 })?;
    let mut coins = [0; 32];
    f.rng().fill_bytes(&mut coins);
    Ok(Secrets { config, key_shares, coins })
}

impl Prep for Dealer {
    fn batch(&self) -> Option<u64> {
        self.config.batch
    }

    fn setup<'a>(&'a self, ctx: Ctx, key: &'a KeyShare) -> Pending<'a, Box<dyn Seeds>> {
        Box::pin(async move {
            let Ready = ctx.call(self.init, &InitCall { key: KeyClaim::new(key) }).await?;
            let Self { tuple, config: Config { variant, .. }, finish, .. } = *self;
            Ok(Box::new(Account { dealer: tuple, key: key.clone(), variant, finish }) as _)
        })
    }
}

#[derive(Clone)]
struct Account {
    dealer: PartyId,
    key: KeyShare,
    variant: Variant,
    finish: Finish,
}

impl Seeds for Account {
    fn expand(&self, ctx: &Ctx) -> Result<Box<dyn Tuples>, Abort> {
        ctx.skip_as_ideal();
        Ok(ctx.ideally(|| Box::new(self.clone())))
    }
}

impl Tuples for Account {
    fn tuple<'a>(
        &'a self,
        ctx: &'a Ctx,
        index: u64,
        signers: &'a Quorum,
    ) -> Pending<'a, Presignature> {
        Box::pin(async move {
            // A session to itself, so that no other signer's bad call can end it.
            let own = ctx.ideally(|| ctx.among(format_args!("tuple-{}", ctx.me()), &[ctx.me()]));
            let call = TupleCall { index, signers: signers.parties().to_vec() };
            let TupleOutput(output) = own.call(self.dealer, &call).await?;
            let values = wire::values(&output);
            let wanted = Wanted { variant: self.variant, index, signers };
            Ok(ctx.span("adapt", || (self.finish)(&self.key, wanted, &values)))
        })
    }
}
