use uclab_runtime::{Abort, Bytes, Ctx, Env, PartyId, Pending, Trusted};

use super::{Broadcast, Tentative, Value};
use crate::relay::{collect, for_each_member, relay};

pub(super) struct IdealBroadcast(PartyId);

impl IdealBroadcast {
    pub(super) fn new(env: &mut Env) -> Self {
        Self(env.trusted("broadcast", serve))
    }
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
