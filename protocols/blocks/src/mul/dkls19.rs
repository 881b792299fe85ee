//! Protocol 1 of Doerner, Kondi, Lee and shelat, "Threshold ECDSA from ECDSA Assumptions: The
//! Multiparty Case": a batch of random products, and then their adjustment.

use std::rc::Rc;

use rand_core::Rng;
use serde::{Deserialize, Serialize};
use uclab_primitives::WideField;
use uclab_primitives::batched::{Gadget, Products, Reply};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Pending};
use zeroize::Zeroizing;

use super::batch::{Batch, MUL_WELL_FORMED, Pads, Prepared, send_adjustment};
use super::dkls18::MUL_CONSISTENT;
use super::interface::{Alice, Bob, BobPending, Demand, FMul, Multiplier};
use super::profile::{PROFILE, is_paper, plan_over_ot};
use crate::ot::{self, OtExtension, OtReceiver, OtSender, Rows, check_intact, check_or_ruin};
use crate::wire::{self, Scalar, WireField};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct BatchReply<F: WireField> {
    corrections: Vec<[Scalar<F>; 2]>,
    checks: Vec<Scalar<F>>,
    combined: Vec<Scalar<F>>,
}

impl<F: WireField> BatchReply<F> {
    pub(super) fn into_reply(self) -> Reply<F> {
        Reply {
            corrections: self.corrections.into_iter().map(|pair| pair.map(|own| own.0)).collect(),
            checks: wire::values(&self.checks),
            combined: wire::values(&self.combined),
        }
    }
}

/// The number of OT extensions, and the gadget. The paper's OT extension has 256 columns, which is
/// two of ours on the same choices.
pub(super) fn parameters<F: WideField>(as_paper: bool) -> (usize, Gadget<F>) {
    if as_paper { (2, Gadget::fixed()) } else { (1, Gadget::Late) }
}

uclab_runtime::messages!(BatchReply<F: WireField> = "mul-batch-reply");

pub(super) struct ThreeMessages;

impl<F: WireField + WideField> Realization<FMul<F>> for ThreeMessages {
    fn summary(&self) -> &'static str {
        "three messages, with fewer OTs"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<BatchReply<F>>().check(&MUL_CONSISTENT).key(&PROFILE).with(ot::declare)
    }

    fn plan(&self, settings: &mut Settings, demand: &Demand) -> Result<Factory<FMul<F>>, Invalid> {
        use uclab_primitives::batched::{HARDENED_TRANSFERS, PAPER_TRANSFERS};
        let as_paper = is_paper(settings);
        let ot = plan_over_ot(
            settings,
            demand,
            if as_paper { PAPER_TRANSFERS } else { HARDENED_TRANSFERS },
        )?;
        Ok(Factory::<FMul<F>>::new(move |env| Rc::new(Dkls19::new(ot.build(env), as_paper))))
    }
}

pub(super) struct Dkls19<F> {
    ot: Rc<dyn OtExtension>,
    extensions: usize,
    gadget: Rc<Gadget<F>>,
}

struct Party<Ot: ?Sized, F> {
    ot: Vec<Box<Ot>>,
    gadget: Rc<Gadget<F>>,
}

/// Bob has sent his choices.
struct Chosen {
    choices: Zeroizing<Vec<u8>>,
    rows: Vec<Rows>,
}

impl<F: WideField> Dkls19<F> {
    pub(super) fn new(ot: Rc<dyn OtExtension>, as_paper: bool) -> Self {
        let (extensions, gadget) = parameters(as_paper);
        Self { ot, extensions, gadget: gadget.into() }
    }
}

impl<F: WireField + WideField> Multiplier<F> for Dkls19<F> {
    fn alice(&self, ctx: Ctx) -> Pending<'_, Box<dyn Alice<F>>> {
        Box::pin(async move {
            let ot = ctx
                .join(0..self.extensions, async |ctx, k| self.ot.sender(ctx.child(k)).await)
                .await?;
            Ok(Box::new(Party { ot, gadget: self.gadget.clone() }) as _)
        })
    }

    fn bob(&self, ctx: Ctx) -> Pending<'_, Box<dyn Bob<F>>> {
        Box::pin(async move {
            let ot = ctx
                .join(0..self.extensions, async |ctx, k| self.ot.receiver(ctx.child(k)).await)
                .await?;
            Ok(Box::new(Party { ot, gadget: self.gadget.clone() }) as _)
        })
    }
}

impl<F: WireField + WideField> Party<dyn OtSender, F> {
    /// Steps 2 to 5.
    async fn answer(&self, ctx: &Ctx, count: usize) -> Result<Pads<F>, Abort> {
        let mut rows = Vec::new();
        for (k, ot) in self.ot.iter().enumerate() {
            rows.push(ot.extend(ctx.child(k), count * self.gadget.transfers() / 8).await?);
        }
        let deltas = Zeroizing::new(Vec::from_iter(self.ot.iter().map(|ot| ot.delta())));
        let (Products { pads, shares }, reply) =
            ctx.span("multiply", || self.gadget.alice(&rows, &deltas, &mut ctx.rng()));
        let reply = BatchReply {
            corrections: reply.corrections.into_iter().map(|pair| pair.map(Scalar)).collect(),
            checks: wire::scalars(&reply.checks),
            combined: wire::scalars(&reply.combined),
        };
        ctx.send(ctx.members()[1], &reply).map(|()| Pads::new(&pads, &shares))
    }
}

impl<F: WireField + WideField> Alice<F> for Party<dyn OtSender, F> {
    fn multiply(&self, ctx: Ctx, a: Vec<F>) -> Pending<'_, Vec<F>> {
        Box::pin(async move { Ok(self.prepare(ctx, a, 0).await?.0) })
    }

    fn prepare(&self, ctx: Ctx, first: Vec<F>, later: usize) -> Pending<'_, Prepared<F>> {
        Box::pin(async move {
            let mut pads = self.answer(&ctx, first.len() + later).await?;
            Ok((pads.multiply(ctx, first).await?, Box::new(pads) as _))
        })
    }
}

impl<F: WireField + WideField> Party<dyn OtReceiver, F> {
    /// Steps 1 and 3.
    async fn choose(&self, ctx: &Ctx, count: usize) -> Result<Chosen, Abort> {
        let (mut choices, mut rows) =
            (Zeroizing::new(vec![0; count * self.gadget.transfers() / 8]), Vec::new());
        ctx.rng().fill_bytes(&mut choices);
        for (k, ot) in self.ot.iter().enumerate() {
            rows.push(ot.extend(ctx.child(k), &choices).await?);
        }
        Ok(Chosen { choices, rows })
    }

    /// Step 6
    async fn check(&self, ctx: &Ctx, chosen: Chosen) -> Result<Pads<F>, Abort> {
        let alice = ctx.members()[0];
        let reply: BatchReply<F> = ctx.recv(alice).await?;
        check_intact(ctx, alice)?;
        let reply = reply.into_reply();
        let outcome =
            ctx.span("multiply", || self.gadget.bob(&chosen.rows, &chosen.choices, &reply));
        let (Products { pads, shares }, consistent) =
            ctx.require(&MUL_WELL_FORMED, outcome, alice)?;
        check_or_ruin(ctx, &MUL_CONSISTENT, consistent, alice).map(|()| Pads::new(&pads, &shares))
    }
}

impl<F: WireField + WideField> Bob<F> for Party<dyn OtReceiver, F> {
    fn input(&self, ctx: Ctx, b: Vec<F>) -> Pending<'_, BobPending<'_, F>> {
        Box::pin(async move {
            let chosen = self.choose(&ctx, b.len()).await?;
            Ok(Box::pin(async move {
                let mut pads = self.check(&ctx, chosen).await?;
                pads.adjust(&ctx, &b)?;
                Ok(Box::pin(async move { pads.shares(&ctx, &b).await }) as Pending<_>)
            }) as Pending<_>)
        })
    }

    fn prepare(&self, ctx: Ctx, first: Vec<F>, later: usize) -> Pending<'_, Prepared<F>> {
        Box::pin(async move {
            let chosen = self.choose(&ctx, first.len() + later).await?;
            // Section 5, optimisation 1: uniform inputs may be adjusted before the check.
            let early = self
                .gadget
                .early_pads(&chosen.choices[..first.len() * self.gadget.transfers() / 8]);
            early
                .iter()
                .try_for_each(|pads| send_adjustment(&ctx, &first, pads.iter().copied()))?;
            let mut pads = self.check(&ctx, chosen).await?;
            if early.is_none() {
                pads.adjust(&ctx, &first)?;
            }
            Ok((pads.shares(&ctx, &first).await?, Box::new(pads) as _))
        })
    }
}
