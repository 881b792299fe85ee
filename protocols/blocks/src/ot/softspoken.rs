use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::Transcript;
use uclab_primitives::ot::extension::Rows;
use uclab_primitives::ot::extension::{self, Response};
use uclab_primitives::ot::random_block;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Bytes, Check, Ctx, Pending, Requirement};
use zeroize::Zeroizing;

use super::interface::{FOt, OtExtension, OtReceiver, OtSender, check_intact, check_or_ruin};
use crate::base_ot::{self, BaseOt, FBaseOt, Setups};

const OT_WELL_FORMED: Requirement =
    Requirement::new("ot-well-formed", "An OT extension has 128 columns of the agreed length");
const OT_CONSISTENT: Check =
    Check::new("ot-consistent", "The OT receiver used the same choice bits in every column");

#[derive(Serialize, Deserialize)]
pub(super) struct Extension {
    pub(super) matrix: Bytes,
    pub(super) choices_hash: u128,
    pub(super) column_hashes: Vec<u128>,
}

uclab_runtime::messages!(Extension = "ot-extension");

/// The receiver's matrix before the challenge is drawn, column by column.
pub(crate) struct Matrix(pub(crate) Vec<u8>);

pub(super) fn context(session: &[u8; 32]) -> Transcript {
    Transcript::new("OT extension").bytes(session)
}

pub(super) struct OverBaseOt;

impl Realization<FOt> for OverBaseOt {
    fn summary(&self) -> &'static str {
        "IKNP with SoftSpokenOT's check"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<Extension>()
            .requirement(&OT_WELL_FORMED)
            .check(&OT_CONSISTENT)
            .with(base_ot::declare)
    }

    fn plan(&self, settings: &mut Settings, setups: &Setups) -> Result<Factory<FOt>, Invalid> {
        let base = settings.resolve::<FBaseOt>(setups)?;
        Ok(Factory::<FOt>::new(move |env| Rc::new(SoftSpoken(base.build(env)))))
    }
}

pub(super) struct SoftSpoken(pub(super) Rc<dyn BaseOt>);

/// The base OTs run the other way round.
fn reversed(ctx: &Ctx) -> Ctx {
    ctx.among("base", &[ctx.members()[1], ctx.members()[0]])
}

impl OtExtension for SoftSpoken {
    fn sender(&self, ctx: Ctx) -> Pending<'_, Box<dyn OtSender>> {
        Box::pin(async move {
            let delta = Zeroizing::new(random_block(&mut ctx.rng()));
            let seeds = self.0.receive(reversed(&ctx), *delta).await?;
            ctx.stored(size_of_val(&seeds[..]) + size_of::<u128>());
            Ok(Box::new(Sender { delta, seeds }) as _)
        })
    }

    fn receiver(&self, ctx: Ctx) -> Pending<'_, Box<dyn OtReceiver>> {
        Box::pin(async move {
            let seeds = self.0.send(reversed(&ctx)).await?;
            ctx.stored(size_of_val(&seeds[..]));
            Ok(Box::new(Receiver { seeds }) as _)
        })
    }
}

struct Sender {
    delta: Zeroizing<u128>,
    seeds: Zeroizing<Vec<u128>>,
}

impl OtSender for Sender {
    fn delta(&self) -> u128 {
        *self.delta
    }

    fn extend(&self, ctx: Ctx, choice_bytes: usize) -> Pending<'_, Rows> {
        Box::pin(async move {
            let peer = ctx.members()[1];
            check_intact(&ctx, peer)?;
            let Extension { matrix, choices_hash, column_hashes } = ctx.recv(peer).await?;
            check_intact(&ctx, peer)?;
            let response = Response { choices: choices_hash, columns: column_hashes };
            let sent = ctx.span("ot", || {
                extension::send(
                    &context(ctx.session_id()),
                    *self.delta,
                    &self.seeds,
                    choice_bytes,
                    &matrix,
                    &response,
                )
            });
            let (rows, consistent) = ctx.require(&OT_WELL_FORMED, sent, peer)?;
            check_or_ruin(&ctx, &OT_CONSISTENT, consistent, peer).map(|()| rows)
        })
    }
}

struct Receiver {
    seeds: Zeroizing<Vec<[u128; 2]>>,
}

impl OtReceiver for Receiver {
    fn extend<'a>(&'a self, ctx: Ctx, choices: &'a [u8]) -> Pending<'a, Rows> {
        Box::pin(async move {
            let (peer, context) = (ctx.members()[0], context(ctx.session_id()));
            check_intact(&ctx, peer)?;
            let (receiver, matrix) = ctx.span("ot", || {
                extension::Receiver::new(&context, &self.seeds, choices, &mut ctx.rng())
            });
            let Matrix(matrix) = ctx.choose(Matrix(matrix)).await;
            let (Response { choices, columns }, rows) =
                ctx.span("ot", || receiver.finish(&context, &matrix));
            ctx.send(
                peer,
                &Extension { matrix: Bytes(matrix), choices_hash: choices, column_hashes: columns },
            )?;
            Ok(ctx.choose(rows).await)
        })
    }
}
