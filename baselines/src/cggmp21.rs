//! The threshold key generation of the crate cggmp21-keygen, on secp256k1. It is a protocol of its
//! own, and a realization of F_KG under threshold ECDSA.

use std::rc::Rc;

use cggmp21_keygen::key_share::CoreKeyShare;
use cggmp21_keygen::security_level::SecurityLevel128;
use cggmp21_keygen::{ExecutionId, KeygenBuilder, ThresholdMsg};
use generic_ec::curves::Secp256k1;
use uclab::blocks::keygen::{FKeyGen, KeyGen, KeyShare, Sharing};
use uclab::curves::ff::PrimeField;
use uclab::curves::group::GroupEncoding;
use uclab::curves::k256::{ProjectivePoint, Scalar};
use uclab::runtime::registry::{Factory, Invalid, Key, Realization, Settings, Spec};
use uclab::runtime::{Ctx, Pending};
use uclab_round_based::{Error, Party, Round, RoundBased, Seat};

type Msg = ThresholdMsg<Secp256k1, SecurityLevel128, sha2::Sha256>;

const T: Key<Option<u16>> =
    Key::optional_integer("t", 2..=256).doc("Parties that can use the key. Defaults to n");

#[derive(Clone)]
pub struct Cggmp21;

async fn generate(
    party: Party<'_, Msg>,
    mut seat: Seat,
    t: u16,
) -> Result<CoreKeyShare<Secp256k1>, Error> {
    let builder = KeygenBuilder::new(ExecutionId::new(&seat.execution_id), seat.index, seat.n);
    Ok(builder.set_threshold(t).start(&mut seat.rng, party).await?)
}

impl RoundBased for Cggmp21 {
    const NAME: &'static str = "cggmp21-keygen";
    const SUMMARY: &'static str = "Threshold key generation by the crate cggmp21-keygen";
    const ROUNDS: &'static [Round] = &[
        Round::broadcast("cggmp-commitment"),
        Round::broadcast("cggmp-opening"),
        Round::p2p("cggmp-share"),
        Round::broadcast("cggmp-proof"),
        Round::broadcast("cggmp-echo"),
    ];
    const HAS_COMMON_OUTPUT: bool = true;
    type Msg = Msg;
    /// The threshold.
    type Parameters = u16;
    /// The public key, compressed and in hexadecimal.
    type Output = String;

    fn declare(&self, spec: Spec) -> Spec {
        spec.key(&T)
    }

    fn plan(&self, settings: &mut Settings, n: u16) -> Result<u16, Invalid> {
        match settings.read(&T).unwrap_or(n) {
            t if t > n => Err(T.invalid(format!("t is {t}, but n is {n}"), "lower t, or raise n")),
            t => Ok(t),
        }
    }

    async fn run(&self, &t: &u16, party: Party<'_, Msg>, seat: Seat) -> Result<String, Error> {
        Ok(hex::encode(generate(party, seat, t).await?.shared_public_key.to_bytes(true)))
    }
}

impl Realization<FKeyGen<ProjectivePoint>> for Cggmp21 {
    fn summary(&self) -> &'static str {
        "that of the crate cggmp21-keygen"
    }

    fn declare(&self, spec: Spec) -> Spec {
        uclab_round_based::declare(spec, Self::ROUNDS)
    }

    fn plan(
        &self,
        _: &mut Settings,
        &Sharing { t, .. }: &Sharing,
    ) -> Result<Factory<FKeyGen<ProjectivePoint>>, Invalid> {
        if t < 2 {
            return Err(T.invalid("cggmp21-keygen has no key that one server can use", "raise t"));
        }
        Ok(Factory::<FKeyGen<ProjectivePoint>>::new(move |_| Rc::new(Server { t })))
    }
}

struct Server {
    t: u16,
}

impl KeyGen<ProjectivePoint> for Server {
    fn generate(&self, ctx: Ctx) -> Pending<'_, KeyShare<ProjectivePoint>> {
        Box::pin(async move {
            let protocol = async |party, seat| generate(party, seat, self.t).await;
            let theirs = uclab_round_based::connect(&ctx, Cggmp21::ROUNDS, protocol).await?;
            // Changing between two libraries' types is no part of either protocol.
            let ours = ctx.ideally(|| convert(&theirs));
            Ok(ctx.choose(ours).await)
        })
    }
}

fn convert(share: &CoreKeyShare<Secp256k1>) -> KeyShare<ProjectivePoint> {
    let point = |point: &generic_ec::NonZero<generic_ec::Point<Secp256k1>>| {
        let bytes = point.to_bytes(true).as_bytes().try_into().expect("it has 33 bytes");
        ProjectivePoint::from_bytes(&bytes).expect("both libraries have the same curve")
    };
    let secret: &generic_ec::SecretScalar<Secp256k1> = &share.x;
    let secret = secret.as_ref().to_be_bytes().as_bytes().try_into().expect("it has 32 bytes");
    KeyShare::new(
        share.i + 1,
        Scalar::from_repr(secret).expect("both libraries have the same field"),
        point(&share.shared_public_key),
        share.public_shares.iter().map(point).collect(),
    )
}
