use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::ot::{BASE_TRANSFERS, random_block};
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, PartyId, Pending, Trusted};
use zeroize::Zeroizing;

use super::interface::{BaseOt, FBaseOt, Setups};

/// The ideal base OT consults the adversary with this for a corrupt party's output: both keys of
/// each transfer for the sender, and the chosen one for the receiver.
#[non_exhaustive]
pub struct EndemicKeys<K> {
    /// The output, as `[u128; 2]` or `u128`.
    pub keys: [K; BASE_TRANSFERS],
}

#[derive(Serialize, Deserialize)]
struct SendCall;

#[derive(Serialize, Deserialize)]
struct ReceiveCall {
    choices: u128,
}

#[derive(Serialize, Deserialize)]
struct Keys(Vec<u128>);

uclab_runtime::messages!(SendCall = "base-ot-send-call", ReceiveCall = "base-ot-receive-call");
uclab_runtime::messages!(Keys = "base-ot-keys");

/// For a simulator that hosts it: both keys of each transfer, if `packet` gives them to a sender.
pub(crate) fn hosted_keys(packet: &Packet) -> Option<Vec<[u128; 2]>> {
    let Keys(keys) = packet.read().filter(|_| packet.header().to == packet.members()[0])?;
    Some(keys.as_chunks().0.to_vec())
}

/// For a simulator that hosts it: the choice bits in `packet`, if it is a receiver's call.
pub(crate) fn hosted_choices(packet: &Packet) -> Option<u128> {
    packet.read::<ReceiveCall>().map(|call| call.choices)
}

pub(super) struct Ideal;

impl Realization<FBaseOt> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<SendCall>().message::<ReceiveCall>()
    }

    fn plan(&self, settings: &mut Settings, _: &Setups) -> Result<Factory<FBaseOt>, Invalid> {
        settings.ideal::<FBaseOt>();
        Ok(Factory::<FBaseOt>::new(|env| Rc::new(IdealBaseOt(env.trusted("base_ot", serve)))))
    }
}

pub(super) async fn serve(f: &Trusted) -> Result<(), Abort> {
    let (sender, receiver, mut rng) = (f.members()[0], f.members()[1], f.rng());
    let (SendCall, ReceiveCall { choices }) = (f.recv(sender).await?, f.recv(receiver).await?);
    let side = |index: usize| (choices >> index & 1) as usize;
    let mut keys = std::array::from_fn(|_| [random_block(&mut rng), random_block(&mut rng)]);
    if f.is_corrupt(sender) {
        keys = f.consult(EndemicKeys { keys })?.keys;
    }
    let mut chosen = std::array::from_fn(|index| keys[index][side(index)]);
    if f.is_corrupt(receiver) {
        chosen = f.consult(EndemicKeys { keys: chosen })?.keys;
        (0..BASE_TRANSFERS).for_each(|index| keys[index][side(index)] = chosen[index]);
    }
    f.send(sender, &Keys(keys.as_flattened().to_vec()))?;
    f.send(receiver, &Keys(chosen.to_vec()))
}

pub(super) struct IdealBaseOt(pub(super) PartyId);

impl BaseOt for IdealBaseOt {
    fn send(&self, ctx: Ctx) -> Pending<'_, Zeroizing<Vec<[u128; 2]>>> {
        Box::pin(async move {
            let Keys(keys) = ctx.call(self.0, &SendCall).await?;
            Ok(keys.as_chunks().0.to_vec().into())
        })
    }

    fn receive(&self, ctx: Ctx, choices: u128) -> Pending<'_, Zeroizing<Vec<u128>>> {
        Box::pin(async move {
            Ok(ctx.call::<_, Keys>(self.0, &ReceiveCall { choices }).await?.0.into())
        })
    }
}
