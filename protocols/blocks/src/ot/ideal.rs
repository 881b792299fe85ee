use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::ot::extension::Rows;
use uclab_primitives::ot::random_block;
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, Requirement, Trusted};
use zeroize::Zeroizing;

use super::interface::{FOt, OtExtension, OtReceiver, OtSender, check_intact};
use crate::base_ot::Setups;

const OT_COUNTS_AGREE: Requirement = Requirement::new(
    "ot-counts-agree",
    "Both parties ask the ideal OT extension for the same number of transfers",
);

/// The ideal OT extension consults the adversary with this for a corrupt receiver's rows.
#[non_exhaustive]
pub struct CorruptRows {
    /// One per transfer.
    pub rows: Box<[u128]>,
}

#[derive(Serialize, Deserialize)]
struct ChooseCall {
    choices: Bytes,
}

/// The sender brings its Delta each time, so that the functionality needs no setup.
#[derive(Serialize, Deserialize)]
struct TransferCall {
    correlation: u128,
    choice_bytes: usize,
}

#[derive(Serialize, Deserialize)]
struct RowsOutput(Vec<u128>);

uclab_runtime::messages!(ChooseCall = "ot-choose-call", TransferCall = "ot-transfer-call");
uclab_runtime::messages!(RowsOutput = "ot-rows");

/// For a simulator that hosts the ideal OT extension: the choice bits in `packet`, if it is a
/// receiver's call.
pub fn hosted_choices(packet: &Packet) -> Option<Bytes> {
    packet.read::<ChooseCall>().map(|call| call.choices)
}

pub(super) struct Ideal;

impl Realization<FOt> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<ChooseCall>().message::<TransferCall>().requirement(&OT_COUNTS_AGREE)
    }

    fn plan(&self, settings: &mut Settings, _: &Setups) -> Result<Factory<FOt>, Invalid> {
        settings.ideal::<FOt>();
        Ok(Factory::<FOt>::new(|env| Rc::new(IdealOt(env.trusted("ot", serve)))))
    }
}

pub(super) async fn serve(f: &Trusted) -> Result<(), Abort> {
    let (sender, receiver, mut rng) = (f.members()[0], f.members()[1], f.rng());
    let ChooseCall { choices } = f.recv(receiver).await?;
    let mut rows = Vec::from_iter((0..8 * choices.len()).map(|_| random_block(&mut rng)));
    if f.is_corrupt(receiver) {
        let chosen = f.consult(CorruptRows { rows: rows.clone().into() })?.rows;
        rows.iter_mut().zip(chosen).for_each(|(row, chosen)| *row = chosen);
    }
    f.send(receiver, &RowsOutput(rows.clone()))?;
    let TransferCall { correlation: delta, choice_bytes } = f.recv(sender).await?;
    f.require(&OT_COUNTS_AGREE, (choice_bytes == choices.len()).then_some(()), None)?;
    for (index, row) in rows.iter_mut().enumerate() {
        *row ^= delta * u128::from(choices[index / 8] >> (index % 8) & 1);
    }
    f.send(sender, &RowsOutput(rows))
}

#[derive(Clone, Copy)]
pub(super) struct IdealOt(pub(super) PartyId);

impl IdealOt {
    async fn rows(self, ctx: Ctx, call: impl uclab_runtime::Message) -> Result<Rows, Abort> {
        check_intact(&ctx, ctx.others()[0])?;
        let RowsOutput(rows) = ctx.call(self.0, &call).await?;
        check_intact(&ctx, ctx.others()[0])?;
        Ok(Rows { rows: rows.into(), binding: *ctx.session_id() })
    }
}

impl OtExtension for IdealOt {
    fn sender(&self, ctx: Ctx) -> Pending<'_, Box<dyn OtSender>> {
        let delta = random_block(&mut ctx.rng()).into();
        Box::pin(async { Ok(Box::new(Sender { ot: *self, delta }) as _) })
    }

    fn receiver(&self, _: Ctx) -> Pending<'_, Box<dyn OtReceiver>> {
        Box::pin(async { Ok(Box::new(*self) as _) })
    }
}

struct Sender {
    ot: IdealOt,
    delta: Zeroizing<u128>,
}

impl OtSender for Sender {
    fn delta(&self) -> u128 {
        *self.delta
    }

    fn extend(&self, ctx: Ctx, choice_bytes: usize) -> Pending<'_, Rows> {
        Box::pin(self.ot.rows(ctx, TransferCall { correlation: *self.delta, choice_bytes }))
    }
}

impl OtReceiver for IdealOt {
    fn extend<'a>(&'a self, ctx: Ctx, choices: &'a [u8]) -> Pending<'a, Rows> {
        Box::pin(self.rows(ctx, ChooseCall { choices: Bytes(choices.to_vec()) }))
    }
}
