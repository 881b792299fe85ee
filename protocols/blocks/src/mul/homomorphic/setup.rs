//! Each party has one key for all of its pairs, and shows every peer that it is well formed.
//!
//! The paper only cites a proof that a modulus has its form. Here an ideal functionality, `modulus`,
//! is told the factors and vouches for the key.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_homomorphic::{Message, Params, Primes, PublicKey, SecretKey};
use uclab_primitives::WideField;
use uclab_runtime::registry::{Factory, Invalid, Key, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Check, Ctx, PartyId, Pending, Requirement, Trusted, codec};

use super::key_proofs::{self, FKeyProofs, KeyProofs};
use super::product::{self, Keys, Numbers, unwrap, wrap};
use crate::mul::interface::{Alice, Bob, Demand, FMul, Multiplier};
use crate::mul::profile::{Costs, PROFILE, is_paper};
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

const KEYS: Key<&str> = Key::choice("keys", &["test", "fresh"])
    .doc("For `jl` and `paillier`: bundled primes, or fresh ones, which take up to minutes");

pub(in crate::mul) enum Encryption {
    JoyeLibert,
    Paillier,
}

impl<F: WireField + WideField> Realization<FMul<F>> for Encryption {
    fn summary(&self) -> &'static str {
        match self {
            Self::JoyeLibert => "two messages, with Joye-Libert encryption",
            Self::Paillier => "two messages, with Paillier encryption",
        }
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.key(&PROFILE)
            .key(&KEYS)
            .with(product::declare)
            .with(key_proofs::declare)
            .message::<KeyOffer>()
            .message::<ModulusCall>()
            .requirement(&MODULUS_VALID)
            .check(&KEY_BASES_VALID)
    }

    fn plan(&self, settings: &mut Settings, demand: &Demand) -> Result<Factory<FMul<F>>, Invalid> {
        let (as_paper, test_keys) = (is_paper(settings), settings.read(&KEYS) == "test");
        self.warn(settings, as_paper, test_keys);
        let costs = Costs {
            bytes_per_setup: 4_000_000,
            bytes_per_product: 20_000,
            bytes_per_waiting_product: 95_000,
            traffic_per_product: 0,
            nanos_per_product: 50_000_000,
        };
        costs.report(settings, demand);
        let params = match self {
            Self::JoyeLibert => Params::joye_libert(!as_paper),
            Self::Paillier => Params::paillier(!as_paper),
        };
        let proofs = settings.resolve::<FKeyProofs>(&())?;
        Ok(Factory::<FMul<F>>::new(move |env| {
            let sound = RefCell::default();
            Rc::new(Setup {
                params,
                test_keys,
                proofs: proofs.build(env),
                modulus: env.trusted("modulus", async move |f| vouch(f, params, &sound).await),
                own: RefCell::default(),
                accepted: RefCell::default(),
            })
        }))
    }
}

impl Encryption {
    fn warn(&self, settings: &Settings, as_paper: bool, test_keys: bool) {
        match (self, as_paper) {
            (Self::JoyeLibert, true) => {
                settings.caveat("insecure: the Joye-Libert multiplier as printed leaks inputs")
            }
            (Self::JoyeLibert, false) => {
                settings.caveat("the repair of the Joye-Libert multiplier is unproved")
            }
            (Self::Paillier, true) => {
                settings.caveat("insecure: 40-bit challenges can be forged by trial")
            }
            (Self::Paillier, false) => {}
        }
        let mut not_live = "this multiplier's modulus check is ideal, and so has no live form";
        if test_keys {
            settings.caveat("bundled test keys, whose factors are public");
            not_live = "a live run refuses the bundled test keys, whose factors are public";
        }
        let help = "choose a multiplier over OT, or simulate";
        settings.simulation_only(Invalid::new("realize.mul", not_live, help));
    }
}

struct Setup {
    params: Params,
    test_keys: bool,
    proofs: Rc<dyn KeyProofs>,
    modulus: PartyId,
    /// Each party's memory: its key with its proof, and the peers' keys that it has accepted.
    own: RefCell<BTreeMap<PartyId, (Rc<SecretKey>, Message)>>,
    accepted: RefCell<BTreeMap<[PartyId; 2], Rc<PublicKey>>>,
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
            let proof = self.proofs.prove(ctx, &key, rng);
            (Rc::new(key), proof)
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
        let is_valid = self.proofs.verify(&ctx, peer, &key, &proof.into(), sound_bases);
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
