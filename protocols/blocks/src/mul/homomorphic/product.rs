//! One product between two parties that know each other's keys.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_homomorphic::{Message, Pair, ProofChecks, PublicKey, SecretKey};
use uclab_primitives::{Transcript, WideField};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Bytes, Check, Ctx, PartyId, Pending};

use crate::mul::batch::MUL_WELL_FORMED;
use crate::mul::interface::{Alice, Bob, BobPending, said_all};
use crate::wire::WireField;

const MUL_PROOF_VERIFIES: Check = Check::new(
    "mul-proof-verifies",
    "A multiplier's ciphertext comes with a valid proof of its form",
);
const MUL_IN_RANGE: Check =
    Check::new("mul-in-range", "That proof bounds the values in the ciphertext");

/// A [`Message`] on the wire.
#[derive(Serialize, Deserialize)]
pub(in crate::mul) struct Numbers {
    ciphertexts: Vec<Bytes>,
    commitments: Vec<Bytes>,
    announcements: Vec<Bytes>,
    responses: Vec<Bytes>,
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct EncryptedInput(Numbers);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::mul) struct EncryptedReply(pub(in crate::mul) Numbers);

uclab_runtime::messages!(
    EncryptedInput = "mul-encrypted-input",
    EncryptedReply = "mul-encrypted-reply"
);

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<EncryptedInput>()
        .message::<EncryptedReply>()
        .check(&MUL_PROOF_VERIFIES)
        .check(&MUL_IN_RANGE)
}

pub(super) fn wrap(numbers: Vec<Vec<u8>>) -> Vec<Bytes> {
    numbers.into_iter().map(Bytes).collect()
}

pub(super) fn unwrap(numbers: Vec<Bytes>) -> Vec<Vec<u8>> {
    numbers.into_iter().map(|bytes| bytes.0).collect()
}

impl From<Message> for Numbers {
    fn from(m: Message) -> Self {
        let [ciphertexts, commitments, announcements, responses] =
            [m.ciphertexts, m.commitments, m.announcements, m.responses].map(wrap);
        Self { ciphertexts, commitments, announcements, responses }
    }
}

impl From<Numbers> for Message {
    fn from(n: Numbers) -> Self {
        let [ciphertexts, commitments, announcements, responses] =
            [n.ciphertexts, n.commitments, n.announcements, n.responses].map(unwrap);
        Self { ciphertexts, commitments, announcements, responses }
    }
}

/// What a party is about to send, with all that went into it.
pub(in crate::mul) struct Turn<F> {
    pub(in crate::mul) pair: Pair,
    pub(in crate::mul) own_inputs: Vec<F>,
    /// Bob's message.
    pub(in crate::mul) input: Message,
    /// Alice's shares and message.
    pub(in crate::mul) reply: Option<(Vec<F>, Message)>,
}

/// Either party, once it is set up.
pub(super) struct Keys {
    pub(super) own: Rc<SecretKey>,
    pub(super) peer: Rc<PublicKey>,
}

impl Keys {
    /// The session's id covers its members.
    fn pair(&self, ctx: &Ctx) -> Pair {
        let context = Transcript::new("homomorphic multiplication").bytes(ctx.session_id());
        Pair::new(self.own.clone(), self.peer.clone(), ctx.members()[0] == ctx.me(), context)
    }
}

fn accept(ctx: &Ctx, verdict: ProofChecks, prover: PartyId) -> Result<(), Abort> {
    ctx.check(&MUL_PROOF_VERIFIES, verdict.proved, prover)?;
    ctx.check(&MUL_IN_RANGE, verdict.in_range, prover)
}

impl<F: WireField + WideField> Alice<F> for Keys {
    fn multiply(&self, ctx: Ctx, a: Vec<F>) -> Pending<'_, Vec<F>> {
        Box::pin(async move {
            let (bob, pair) = (ctx.members()[1], self.pair(&ctx));
            let input = Message::from(ctx.recv::<EncryptedInput>(bob).await?.0);
            let verdict = ctx.span("multiply", || pair.check_input(&input, a.len()));
            accept(&ctx, ctx.require(&MUL_WELL_FORMED, verdict, bob)?, bob)?;
            let reply = ctx.span("multiply", || pair.reply(&input, &a, &mut ctx.rng()));
            let turn = ctx.choose(Turn { pair, own_inputs: a, input, reply }).await;
            let (shares, reply) = ctx.require(&MUL_WELL_FORMED, turn.reply, bob)?;
            ctx.send(bob, &EncryptedReply(reply.into())).map(|()| shares)
        })
    }
}

impl<F: WireField + WideField> Bob<F> for Keys {
    fn input(&self, ctx: Ctx, b: Vec<F>) -> Pending<'_, BobPending<'_, F>> {
        Box::pin(async move {
            let (alice, pair) = (ctx.members()[0], self.pair(&ctx));
            let input = ctx.span("multiply", || pair.input(&b, &mut ctx.rng()));
            let Turn { pair, input, .. } =
                ctx.choose(Turn { pair, own_inputs: b, input, reply: None }).await;
            ctx.send(alice, &EncryptedInput(input.clone().into()))?;
            Ok(said_all(async move {
                let reply = Message::from(ctx.recv::<EncryptedReply>(alice).await?.0);
                let outcome = ctx.span("multiply", || pair.finish(&input, &reply));
                let (shares, verdict) = ctx.require(&MUL_WELL_FORMED, outcome, alice)?;
                accept(&ctx, verdict, alice).map(|()| shares)
            }))
        })
    }
}
