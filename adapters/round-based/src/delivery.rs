//! A session of uclab as the network of a round-based party.

use std::cell::OnceCell;
use std::convert::Infallible;
use std::future::ready;
use std::pin::Pin;
use std::rc::Rc;

use futures_util::{Sink, Stream, sink, stream};
use round_based::{Incoming, MessageDestination, MessageType, MpcParty, Outgoing, ProtocolMessage};
use serde::Serialize;
use serde::de::DeserializeOwned;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, RawMessage, Requirement, codec};

use crate::seat::Seat;

const PROTOCOL_FAILED: Requirement = Requirement::new(
    "protocol-failed",
    "Trips when a round-based protocol returns an error, which --verbose shows",
);

/// Whatever error a protocol returns.
pub type Error = Box<dyn std::error::Error>;

/// What a protocol takes as its `Mpc`.
pub type Party<'a, M> = MpcParty<M, (Incomings<'a, M>, Outgoings<'a, M>)>;

type Incomings<'a, M> = Pin<Box<dyn Stream<Item = Result<Incoming<M>, Abort>> + 'a>>;
type Outgoings<'a, M> = Pin<Box<dyn Sink<Outgoing<M>, Error = Infallible> + 'a>>;

/// One variant of a protocol's message type. Scenarios and reports know it by its name.
#[derive(Clone, Copy)]
pub struct Round {
    name: &'static str,
    kind: MessageType,
}

impl Round {
    /// One that is sent to all. A cheater can still send each party another one.
    pub const fn broadcast(name: &'static str) -> Self {
        Self { name, kind: MessageType::Broadcast }
    }

    /// One that is sent to one party at a time.
    pub const fn p2p(name: &'static str) -> Self {
        Self { name, kind: MessageType::P2P }
    }
}

/// Declares what [`connect`] needs for a protocol with these `rounds`.
pub fn declare(spec: Spec, rounds: &[Round]) -> Spec {
    rounds
        .iter()
        .fold(spec.requirement(&PROTOCOL_FAILED), |spec, round| spec.raw_message(round.name))
}

/// Runs `protocol` among the members of the session. `rounds` has the variants of `M` in their order.
///
/// A message that does not decode is an abort that blames its sender. Any other error is the abort
/// `protocol-failed`, which blames nobody, because round-based has no common form for blame.
///
/// # Panics
/// If the protocol sends a message that `rounds` lacks, or has as another kind.
pub async fn connect<'a, M, T>(
    ctx: &'a Ctx,
    rounds: &'static [Round],
    protocol: impl AsyncFnOnce(Party<'a, M>, Seat) -> Result<T, Error>,
) -> Result<T, Abort>
where
    M: ProtocolMessage + Serialize + DeserializeOwned + 'a,
{
    // The protocol wraps the stream's error in one of its own, which may not give it back.
    let first_abort = Rc::new(OnceCell::new());
    let incomings = stream::unfold((0, first_abort.clone()), move |(id, first_abort)| async move {
        let incoming = receive(ctx, rounds, id).await.inspect_err(|abort| {
            first_abort.get_or_init(|| abort.clone());
        });
        Some((incoming, (id + 1, first_abort)))
    });
    let outgoings = sink::unfold((), move |(), outgoing| {
        send(ctx, rounds, outgoing);
        ready(Ok(()))
    });
    let delivery: (Incomings<M>, Outgoings<M>) = (Box::pin(incomings), Box::pin(outgoings));
    let error = match protocol(MpcParty::connected(delivery), Seat::of(ctx)).await {
        Ok(output) => return Ok(output),
        Err(error) => error,
    };
    ctx.ideally(|| tracing::info!(party = %ctx.me(), "{}", with_causes(&*error)));
    match first_abort.get() {
        Some(abort) => Err(abort.clone()),
        None => ctx.require(&PROTOCOL_FAILED, None, None),
    }
}

fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

fn send<M: ProtocolMessage + Serialize>(ctx: &Ctx, rounds: &[Round], outgoing: Outgoing<M>) {
    let number = outgoing.msg.round();
    let round = rounds.get(usize::from(number));
    let round = round.unwrap_or_else(|| panic!("the list of rounds lacks variant {number}"));
    let (receivers, kind) = match outgoing.recipient {
        MessageDestination::AllParties => (ctx.others(), MessageType::Broadcast),
        MessageDestination::OneParty(index) => {
            (vec![ctx.members()[usize::from(index)]], MessageType::P2P)
        }
    };
    assert!(kind == round.kind, "the list of rounds must have `{}` as {kind:?}", round.name);
    ctx.send_raw(&receivers, round.name, &codec::encode(&outgoing.msg));
}

/// The next message from a member.
async fn receive<M>(ctx: &Ctx, rounds: &[Round], id: u64) -> Result<Incoming<M>, Abort>
where
    M: ProtocolMessage + DeserializeOwned,
{
    loop {
        let RawMessage { from, bytes, .. } = ctx.recv_raw().await;
        let Some(sender) = ctx.members().iter().position(|&member| member == from) else {
            continue;
        };
        let msg: M = ctx.decode(from, &bytes)?;
        // The protocol itself refuses a variant that it never sends, whatever its kind.
        let msg_type =
            rounds.get(usize::from(msg.round())).map_or(MessageType::P2P, |own| own.kind);
        return Ok(Incoming { id, sender: sender as u16, msg_type, msg });
    }
}
