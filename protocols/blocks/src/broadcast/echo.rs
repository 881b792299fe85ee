//! The echo broadcast of Goldwasser and Lindell, as in section 3.1 of DKL+23.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::Transcript;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Check, Ctx, Pending};

use super::interface::{Broadcast, FBroadcast, Tentative, Value};

const ECHO_MATCHES: Check =
    Check::new("echo-matches", "Every party received the same broadcast values");

#[derive(Serialize, Deserialize)]
struct Echo {
    digest: [u8; 32],
}

uclab_runtime::messages!(Echo = "echo");

pub(super) struct EchoBroadcast;

impl Realization<FBroadcast> for EchoBroadcast {
    fn summary(&self) -> &'static str {
        "compares hashes of all values in a second round"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<Echo>().check(&ECHO_MATCHES)
    }

    fn plan(&self, _: &mut Settings, (): &()) -> Result<Factory<FBroadcast>, Invalid> {
        Ok(Factory::<FBroadcast>::new(|_| Rc::new(Self)))
    }
}

impl Broadcast for EchoBroadcast {
    fn broadcast(&self, ctx: Ctx, value: Bytes) -> Result<Pending<'_, Tentative<'_>>, Abort> {
        let (others, own) = (ctx.others(), Value { value });
        ctx.send_all(&others, &own)?;
        Ok(Box::pin(async move {
            let received = ctx.gather::<Value>(&others).await?;
            let values: Vec<_> = received.into_iter().map(|(from, v)| (from, v.value)).collect();

            let mut view: Vec<_> = values.iter().map(|(from, value)| (*from, value)).collect();
            view.insert(view.partition_point(|(from, _)| *from < ctx.me()), (ctx.me(), &own.value));
            let start = Transcript::new("echo").bytes(ctx.session_id());
            let digest = view.iter().fold(start, |all, (_, value)| all.bytes(value)).digest();
            ctx.send_all(&others, &Echo { digest })?;

            let confirmation = Box::pin(async move {
                let echoes = ctx.gather::<Echo>(&others).await?;
                // A differing echo may be the honest report of another's equivocation.
                ctx.check(&ECHO_MATCHES, echoes.iter().all(|(_, e)| e.digest == digest), None)
            });
            Ok(Tentative { values, confirmation })
        }))
    }
}
