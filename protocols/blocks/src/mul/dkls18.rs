//! The multiplier of Doerner, Kondi, Lee and shelat, "Secure Two-party Threshold ECDSA from ECDSA
//! Assumptions". Bob's message is the OT extension's, and Alice's is [`MulReply`].

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::WideField;
use uclab_primitives::gilboa::{Gadget, HARDENED_TRANSFERS, PAPER_TRANSFERS, Reply};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Check, Ctx, Pending};

use super::batch::MUL_WELL_FORMED;
use super::interface::{Alice, Bob, BobPending, Demand, FMul, Multiplier, said_all};
use super::profile::{PROFILE, is_paper, plan_over_ot};
use crate::ot::{self, OtExtension, OtReceiver, OtSender, Rows, check_intact, check_or_ruin};
use crate::wire::{self, Scalar, WireField};

pub(super) const MUL_CONSISTENT: Check =
    Check::new("mul-consistent", "Alice put the same input into every OT of a multiplication");

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct MulReply<F: WireField> {
    pub(crate) corrections: Vec<[Scalar<F>; 2]>,
    pub(super) checks: Vec<Scalar<F>>,
    pub(super) combined: Scalar<F>,
}

uclab_runtime::messages!(MulReply<F: WireField> = "mul-reply");

/// Those of one product.
pub(super) fn transfers(as_paper: bool) -> usize {
    if as_paper { PAPER_TRANSFERS } else { HARDENED_TRANSFERS }
}

pub(super) struct TwoMessages;

impl<F: WireField + WideField> Realization<FMul<F>> for TwoMessages {
    fn summary(&self) -> &'static str {
        "two messages over OT"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<MulReply<F>>().check(&MUL_CONSISTENT).key(&PROFILE).with(ot::declare)
    }

    fn plan(&self, settings: &mut Settings, demand: &Demand) -> Result<Factory<FMul<F>>, Invalid> {
        let transfers = transfers(is_paper(settings));
        let ot = plan_over_ot(settings, demand, transfers)?;
        Ok(Factory::<FMul<F>>::new(move |env| {
            Rc::new(Dkls18 { ot: ot.build(env), gadget: Rc::new(Gadget::new(transfers)) })
        }))
    }
}

/// The multiplier over an OT extension, or one party of it over its side of that.
pub(super) struct Dkls18<Ot, F> {
    pub(super) ot: Ot,
    pub(super) gadget: Rc<Gadget<F>>,
}

impl<F: WireField + WideField> Multiplier<F> for Dkls18<Rc<dyn OtExtension>, F> {
    fn alice(&self, ctx: Ctx) -> Pending<'_, Box<dyn Alice<F>>> {
        let gadget = self.gadget.clone();
        Box::pin(async { Ok(Box::new(Dkls18 { ot: self.ot.sender(ctx).await?, gadget }) as _) })
    }

    fn bob(&self, ctx: Ctx) -> Pending<'_, Box<dyn Bob<F>>> {
        let gadget = self.gadget.clone();
        Box::pin(async { Ok(Box::new(Dkls18 { ot: self.ot.receiver(ctx).await?, gadget }) as _) })
    }
}

/// Each product is a run of the protocol of its own.
fn product(ctx: &Ctx, index: usize) -> Ctx {
    if index == 0 { ctx.clone() } else { ctx.child(index) }
}

impl<F: WireField + WideField> Alice<F> for Dkls18<Box<dyn OtSender>, F> {
    fn multiply(&self, ctx: Ctx, a: Vec<F>) -> Pending<'_, Vec<F>> {
        Box::pin(async move {
            let mut shares = Vec::new();
            for (index, a) in a.iter().enumerate() {
                let ctx = product(&ctx, index);
                let rows = self.ot.extend(ctx.child("ot"), self.gadget.choice_bytes()).await?;
                let answer = || self.gadget.alice(a, self.ot.delta(), &rows, &mut ctx.rng());
                let (share, reply) = ctx.span("multiply", answer);
                let reply = MulReply {
                    corrections: reply
                        .corrections
                        .into_iter()
                        .map(|pair| pair.map(Scalar))
                        .collect(),
                    checks: wire::scalars(&reply.checks),
                    combined: Scalar(reply.combined),
                };
                ctx.send(ctx.members()[1], &reply)?;
                shares.push(share);
            }
            Ok(shares)
        })
    }
}

impl<F: WireField + WideField> Bob<F> for Dkls18<Box<dyn OtReceiver>, F> {
    fn input(&self, ctx: Ctx, b: Vec<F>) -> Pending<'_, BobPending<'_, F>> {
        Box::pin(async move {
            let mut started = Vec::new();
            for (index, b) in b.iter().enumerate() {
                let ctx = product(&ctx, index);
                let choices = self.gadget.encode(b, &mut ctx.rng());
                started.push((self.ot.extend(ctx.child("ot"), &choices).await?, choices, ctx));
            }
            Ok(said_all(async move {
                let mut shares = Vec::new();
                for (rows, choices, ctx) in started {
                    shares.push(finish(&ctx, &self.gadget, &choices, &rows).await?);
                }
                Ok(shares)
            }))
        })
    }
}

async fn finish<F: WireField + WideField>(
    ctx: &Ctx,
    gadget: &Gadget<F>,
    choices: &[u8],
    rows: &Rows,
) -> Result<F, Abort> {
    let alice = ctx.members()[0];
    let reply: MulReply<F> = ctx.recv(alice).await?;
    check_intact(ctx, alice)?;
    let reply = Reply {
        corrections: reply.corrections.into_iter().map(|pair| pair.map(|entry| entry.0)).collect(),
        checks: wire::values(&reply.checks),
        combined: reply.combined.0,
    };
    let outcome = ctx.span("multiply", || gadget.bob(choices, rows, &reply));
    let (share, consistent) = ctx.require(&MUL_WELL_FORMED, outcome, alice)?;
    check_or_ruin(ctx, &MUL_CONSISTENT, consistent, alice).map(|()| share)
}
