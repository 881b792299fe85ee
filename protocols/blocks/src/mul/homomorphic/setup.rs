//! Each party has one key for all of its pairs, and shows every peer that it is well formed.
//!
//! The paper only cites a proof that a modulus has its form. Here an ideal functionality, `modulus`,
//! is told the factors and vouches for the key.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_homomorphic::{Message, Params, Primes, PublicKey, SecretKey};
use uclab_primitives::{Transcript, WideField};
use uclab_runtime::registry::{Parameter, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Check, Ctx, Env, PartyId, Pending, Requirement, Trusted, codec};

use super::{Keys, Numbers, unwrap, wrap};
use crate::mul::{Alice, Bob, Multiplier, is_paper};
use crate::wire::WireField;

const MODULUS_VALID: Requirement = Requirement::new(
    "modulus-valid",
    "A multiplier's modulus has its full length, and two prime factors of the right form",
);
const KEY_BASES_VALID: Check = Check::new(
    "key-bases-valid",
    "In a multiplier's key, h is a 2^k-th power that generates the other bases",
);

#[derive(Serialize, Deserialize)]
struct KeyOffer {
    key: Vec<Bytes>,
    proof: Numbers,
}

#[derive(Serialize, Deserialize)]
struct ModulusCall {
    p: Bytes,
    q: Bytes,
    key: Vec<Bytes>,
}

/// The peer's key, if its modulus is valid, and whether its bases are.
#[derive(Serialize, Deserialize)]
struct Voucher(Option<Vec<Bytes>>, bool);

uclab_runtime::messages!(
    KeyOffer = "mul-key",
    ModulusCall = "modulus-call",
    Voucher = "modulus-voucher"
);

pub(super) fn declare(spec: Spec) -> Spec {
    let proofs = "The proofs about the bases in a `jl` or `paillier` key. Its modulus is always checked ideally";
    let keys = "For `jl` and `paillier`: bundled primes, or fresh ones, which take up to minutes";
    spec.functionality("key_proofs", &["sigma", "ideal"], proofs)
        .parameter(Parameter::choice("keys", &["test", "fresh"], keys))
        .message::<KeyOffer>()
        .message::<ModulusCall>()
        .requirement(&MODULUS_VALID)
        .check(&KEY_BASES_VALID)
}

pub(crate) fn has_test_keys(settings: &Settings) -> bool {
    matches!(settings.choice("realize.mul"), "jl" | "paillier")
        && settings.choice("params.keys") == "test"
}

pub(crate) struct Setup {
    params: Params,
    test_keys: bool,
    ideal_proofs: bool,
    modulus: PartyId,
    /// Each party's memory: its key with its proof, and the peers' keys that it has accepted.
    own: RefCell<BTreeMap<PartyId, (Rc<SecretKey>, Message)>>,
    accepted: RefCell<BTreeMap<[PartyId; 2], Rc<PublicKey>>>,
}

pub(crate) fn realize(env: &mut Env, settings: &Settings) -> Setup {
    let params = match settings.choice("realize.mul") {
        "jl" => Params::joye_libert(!is_paper(settings)),
        _ => Params::paillier(!is_paper(settings)),
    };
    let (ideal_proofs, sound) =
        (settings.choice("realize.key_proofs") == "ideal", RefCell::default());
    if ideal_proofs {
        env.trusted("key_proofs", async |_| Ok(()));
    }
    let modulus = env.trusted("modulus", async move |f| vouch(f, params, &sound).await);
    let (own, accepted) = Default::default();
    Setup { params, test_keys: has_test_keys(settings), ideal_proofs, modulus, own, accepted }
}

/// `sound` remembers the calls that have passed, since testing primes is slow.
async fn vouch(
    f: &Trusted,
    params: Params,
    sound: &RefCell<BTreeSet<Vec<u8>>>,
) -> Result<(), Abort> {
    let judge = |call: ModulusCall| {
        let (encoded, key) = (codec::encode(&call), unwrap(call.key.clone()));
        if sound.borrow().contains(&encoded) {
            return Voucher(Some(call.key), true);
        }
        let primes = Primes::decode(&params, [&call.p, &call.q])
            .filter(|primes| PublicKey::has_factors(&key, primes));
        let bases = primes.as_ref().is_some_and(|primes| {
            PublicKey::decode(params, &key).is_some_and(|key| key.has_sound_bases(primes))
        });
        sound.borrow_mut().extend(bases.then_some(encoded));
        Voucher(primes.map(|_| call.key), bases)
    };
    let pass_on = async |f: &Ctx, from: usize| {
        f.send(f.members()[1 - from], &judge(f.recv(f.members()[from]).await?))
    };
    f.join([0, 1], pass_on).await.map(drop)
}

/// A key is proved once, for all sessions.
fn context(prover: PartyId) -> Transcript {
    Transcript::new("homomorphic key").number(prover.code())
}

impl Setup {
    fn own_key(&self, ctx: &Ctx) -> (Rc<SecretKey>, Message) {
        let generate = || {
            let rng = &mut ctx.rng();
            let primes = match self.test_keys {
                true => Primes::for_tests(&self.params, ctx.me().code()),
                false => ctx.span("primes", || {
                    Primes::generate(&self.params, rng, |part| ctx.progress(part))
                }),
            };
            let key = SecretKey::new(self.params, primes, rng);
            ctx.stored(key.stored_bytes());
            let proof = (!self.ideal_proofs)
                .then(|| ctx.span("key-proofs", || key.prove(&context(ctx.me()), rng)));
            (Rc::new(key), proof.unwrap_or_default())
        };
        self.own.borrow_mut().entry(ctx.me()).or_insert_with(generate).clone()
    }

    async fn exchange(&self, ctx: Ctx) -> Result<Keys, Abort> {
        let (peer, (own, proof)) = (ctx.others()[0], self.own_key(&ctx));
        let (key, [p, q]) = (wrap(own.public().encode()), own.primes().encode().map(Bytes));
        ctx.send(peer, &KeyOffer { key: key.clone(), proof: proof.into() })?;
        let Voucher(vouched, sound_bases) =
            ctx.call(self.modulus, &ModulusCall { p, q, key }).await?;
        let KeyOffer { key, proof } = ctx.recv(peer).await?;
        let key =
            unwrap(ctx.require(&MODULUS_VALID, vouched.filter(|vouched| *vouched == key), peer)?);
        if let Some(known) =
            self.accepted.borrow().get(&[ctx.me(), peer]).filter(|known| known.encode() == key)
        {
            return Ok(Keys { own, peer: known.clone() });
        }
        ctx.stored(key.iter().map(Vec::len).sum());
        let key =
            Rc::new(ctx.require(&MODULUS_VALID, PublicKey::decode(self.params, &key), peer)?);
        let is_valid = if self.ideal_proofs {
            sound_bases
        } else {
            ctx.span("key-proofs", || key.verify(&proof.into(), &context(peer)))
        };
        ctx.check(&KEY_BASES_VALID, is_valid, peer)?;
        self.accepted.borrow_mut().insert([ctx.me(), peer], key.clone());
        Ok(Keys { own, peer: key })
    }
}

impl<F: WireField + WideField> Multiplier<F> for Setup {
    fn alice(&self, ctx: Ctx) -> Pending<'_, Box<dyn Alice<F>>> {
        Box::pin(async { Ok(Box::new(self.exchange(ctx).await?) as _) })
    }

    fn bob(&self, ctx: Ctx) -> Pending<'_, Box<dyn Bob<F>>> {
        Box::pin(async { Ok(Box::new(self.exchange(ctx).await?) as _) })
    }
}
