use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, Message, PartyId, Pending, Step, Trusted};

use super::interface::{Commit, Committed, FCom};
use crate::relay::{collect, for_each_member, relay};

#[derive(Serialize, Deserialize)]
pub(crate) struct CommitCall {
    pub(crate) value: Bytes,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt;

#[derive(Serialize, Deserialize)]
pub(crate) struct OpenCall;

uclab_runtime::messages!(CommitCall = "commit-call", Receipt = "receipt", OpenCall = "open-call");

pub(super) struct Ideal;

impl Realization<FCom> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<CommitCall>().message::<OpenCall>()
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FCom>, Invalid> {
        settings.ideal::<FCom>();
        let serve = async |f: &Trusted| hold_until_opened(f, |call: CommitCall| call).await;
        Ok(Factory::<FCom>::new(move |env| Rc::new(IdealCommit(env.trusted("commit", serve)))))
    }
}

pub(super) struct IdealCommit(PartyId);

impl Commit for IdealCommit {
    fn commit(&self, ctx: Ctx, value: Bytes) -> Result<Pending<'_, Committed<'_, Bytes>>, Abort> {
        deposit(ctx, self.0, &CommitCall { value }, |_, _, opened: CommitCall| Ok(opened.value))
    }
}

/// The functionality's side, which F_Com-ZK shares: on opening it relays `reveal(call)`.
pub(crate) async fn hold_until_opened<Call: Message, Opened: Message>(
    f: &Trusted,
    reveal: impl Fn(Call) -> Opened,
) -> Result<(), Abort> {
    for_each_member(f, async |f, member| {
        let call = f.recv(f.members()[member]).await?;
        relay(f, member, Receipt)?;
        f.recv::<OpenCall>(f.members()[member]).await?;
        relay(f, member, reveal(call))
    })
    .await
}

/// The party's side of [`hold_until_opened`]. `accept` judges each opened value.
pub(crate) fn deposit<'a, Opened: Message, T: 'a>(
    ctx: Ctx,
    f: PartyId,
    call: &impl Message,
    accept: fn(&Ctx, PartyId, Opened) -> Result<T, Abort>,
) -> Result<Pending<'a, Committed<'a, T>>, Abort> {
    ctx.send(f, call)?;
    Ok(Box::pin(async move {
        collect::<Receipt>(&ctx, f).await?;
        Ok(Step::new(move |()| {
            ctx.send(f, &OpenCall)?;
            Ok(Box::pin(async move {
                let opened = collect::<Opened>(&ctx, f).await?.into_iter();
                Abort::collect(opened.map(|(from, value)| Ok((from, accept(&ctx, from, value)?))))
            }) as Pending<_>)
        }))
    }))
}
