//! The phase `show`: the holder of an `ietf` credential proves some of its attributes to a verifier,
//! who learns nothing of the others. Server 1 plays the verifier, with no use of its key share.

use blstrs::Scalar;
use ff::Field;
use rand_core::Rng;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uclab_primitives::ietf::Context;
use uclab_runtime::registry::{Finding, Invalid, Key, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Check, Ctx, Env, Outputs, PartyId, Requirement, messages};

use super::attributes;
use crate::request::SignInput;
use crate::request::public::{Credential, Public};

pub(super) const VERIFIER: PartyId = PartyId::server(1);
const DISCLOSE: Key<Option<Vec<u64>>> = Key::integers("disclose", 0..=65_534)
    .doc("For `ietf`: the attributes, counted from 0, that the client then shows a verifier");

const PRESENTATION_VERIFIES: Check = Check::new(
    "presentation-verifies",
    "A holder proves a signature on the attributes that it discloses",
);
const CREDENTIAL_HELD: Requirement =
    Requirement::new("credential-held", "A holder has a credential to show");
const FALSE_ATTRIBUTE: Finding = Finding::damage(
    "false-attribute",
    "An honest verifier accepted an attribute that was never signed",
);

#[derive(Serialize, Deserialize)]
struct Challenge {
    nonce: [u8; 32],
}

#[derive(Clone, Serialize, Deserialize)]
struct Presentation {
    attributes: Vec<Bytes>,
    proof: Bytes,
}

/// What the verifier has accepted.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shown {
    nonce: [u8; 32],
    presentation: Presentation,
}

/// One party's input to a presentation.
#[derive(Serialize, Deserialize)]
pub(crate) struct Role {
    /// The positions to disclose, in rising order.
    positions: Vec<usize>,
    /// The attributes at those positions. The verifier has none.
    attributes: Vec<Bytes>,
    credential: Option<Credential>,
}

messages!(Challenge = "presentation-request", Presentation = "presentation");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.key(&DISCLOSE)
        .message::<Challenge>()
        .message::<Presentation>()
        .check(&PRESENTATION_VERIFIES)
        .requirement(&CREDENTIAL_HELD)
        .finding(FALSE_ATTRIBUTE)
}

/// The positions to disclose, in rising order.
pub(super) struct Show(Vec<usize>);

impl Show {
    pub(super) fn plan(settings: &Settings, with_client: bool) -> Result<Option<Self>, Invalid> {
        let Some(listed) = settings.read(&DISCLOSE) else { return Ok(None) };
        let mut positions = Vec::from_iter(listed.iter().map(|&position| position as usize));
        positions.sort_unstable();
        let count = settings.read(&attributes::ATTRIBUTES);
        if !attributes::is_ietf(settings) || !with_client {
            Err(DISCLOSE.invalid(
                "only a client with a standard credential can show it",
                r#"set variant = "ietf", and receiver = "client""#,
            ))
        } else if !positions.is_sorted_by(|a, b| a < b)
            || positions.last().is_some_and(|&last| last >= count)
        {
            Err(DISCLOSE.invalid(
                "an attribute is repeated, or does not exist",
                format!("list distinct numbers from 0 to {}", count - 1),
            ))
        } else {
            Ok(Some(Self(positions)))
        }
    }

    /// The inputs of the verifier, and of the `holder` that has got `credential` for `order`.
    pub(super) fn roles(
        &self,
        holder: PartyId,
        order: &SignInput,
        credential: Option<Credential>,
    ) -> [(PartyId, Role); 2] {
        let attributes =
            self.0.iter().map(|&position| Bytes(order.octets[position].clone())).collect();
        [
            (
                VERIFIER,
                Role { positions: self.0.clone(), attributes: Vec::new(), credential: None },
            ),
            (holder, Role { positions: self.0.clone(), attributes, credential }),
        ]
    }
}

impl Role {
    pub(super) async fn play(&self, ctx: &Ctx, public: &Public) -> Result<Option<Shown>, Abort> {
        let standard = public.standard.as_ref().expect("only standard credentials are shown");
        match ctx.me() {
            VERIFIER => self.verify(ctx, standard).await.map(Some),
            _ => self.present(ctx, standard).await.map(|()| None),
        }
    }

    /// For the holder's role: judges what the verifier has accepted, and returns its artifact.
    pub(super) fn judge(&self, env: &mut Env, shown: &Outputs<Shown>) -> Option<Value> {
        let Shown { nonce, presentation: Presentation { attributes, proof } } =
            shown.get(VERIFIER)?;
        if shown.is_honest(VERIFIER) && *attributes != self.attributes {
            env.confirm(FALSE_ATTRIBUTE);
        }
        Some(json!({
            "presentation_header": hex::encode(nonce),
            "indexes": self.positions,
            "messages": Vec::from_iter(attributes.iter().map(|attribute| hex::encode(&**attribute))),
            "proof": hex::encode(&**proof),
        }))
    }

    async fn present(&self, ctx: &Ctx, standard: &Context) -> Result<(), Abort> {
        let (Challenge { nonce }, rng) = (ctx.recv(VERIFIER).await?, &mut ctx.rng());
        let prove = |held: &Credential| {
            standard.prove(&held.signature, &held.messages, &self.positions, &nonce, || {
                Scalar::random(rng)
            })
        };
        let proof = ctx.require(
            &CREDENTIAL_HELD,
            ctx.span("prove", || self.credential.as_ref().and_then(prove)),
            None,
        )?;
        ctx.send(
            VERIFIER,
            &Presentation { attributes: self.attributes.clone(), proof: Bytes(proof) },
        )
    }

    async fn verify(&self, ctx: &Ctx, standard: &Context) -> Result<Shown, Abort> {
        let mut nonce = [0; 32];
        ctx.rng().fill_bytes(&mut nonce);
        ctx.send(ctx.client(), &Challenge { nonce })?;
        let shown: Presentation = ctx.recv(ctx.client()).await?;
        let valid = ctx.span("verify", || {
            let scalars =
                shown.attributes.iter().map(|attribute| standard.suite().message(attribute));
            let disclosed = Vec::from_iter(self.positions.iter().copied().zip(scalars));
            shown.attributes.len() == self.positions.len()
                && standard.verify_proof(&shown.proof, &disclosed, &nonce)
        });
        // An honest holder fails it too, if the signers have given it an invalid credential.
        ctx.check(&PRESENTATION_VERIFIES, valid, None)
            .map(|()| Shown { nonce, presentation: shown })
    }
}
