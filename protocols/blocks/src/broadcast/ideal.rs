use std::rc::Rc;

use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, Trusted};

use super::interface::{Broadcast, FBroadcast, Tentative, Value};
use crate::relay::{collect, edit_relayed, for_each_member, relay};

pub(super) struct Ideal;

impl Realization<FBroadcast> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FBroadcast>, Invalid> {
        settings.ideal::<FBroadcast>();
        Ok(Factory::<FBroadcast>::new(|env| {
            Rc::new(IdealBroadcast(env.trusted("broadcast", serve)))
        }))
    }
}

pub(super) struct IdealBroadcast(PartyId);

/// For a simulator that hosts the ideal broadcast: if `packet` tells a party what `sender` has
/// broadcast, makes it say `value`.
pub fn equivocate_hosted(packet: Packet, sender: PartyId, value: &Bytes) -> Packet {
    edit_relayed(packet, sender, |relayed: &mut Value| relayed.value = value.clone())
}

async fn serve(f: &Trusted) -> Result<(), Abort> {
    for_each_member(f, async |f, member| {
        relay(f, member, f.recv::<Value>(f.members()[member]).await?)
    })
    .await
}

impl Broadcast for IdealBroadcast {
    fn broadcast(&self, ctx: Ctx, value: Bytes) -> Result<Pending<'_, Tentative<'_>>, Abort> {
        ctx.send(self.0, &Value { value })?;
        Ok(Box::pin(async move {
            let received = collect::<Value>(&ctx, self.0).await?;
            let values = received.into_iter().map(|(from, sent)| (from, sent.value)).collect();
            Ok(Tentative { values, confirmation: Box::pin(async { Ok(()) }) })
        }))
    }
}
