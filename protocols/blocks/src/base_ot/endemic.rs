use std::rc::Rc;

use curve25519_dalek::RistrettoPoint;
use serde::{Deserialize, Serialize};
use uclab_primitives::Transcript;
use uclab_primitives::ot::endemic::{Receiver, Sender};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Ctx, Pending, Requirement};
use zeroize::Zeroizing;

use super::interface::{BaseOt, FBaseOt, Setups};
use crate::wire::Point;

const BASE_OT_WELL_FORMED: Requirement =
    Requirement::new("base-ot-well-formed", "There are 128 base OTs, and no key is the identity");

#[derive(Serialize, Deserialize)]
struct SenderKey {
    point: Point<RistrettoPoint>,
}

#[derive(Serialize, Deserialize)]
struct ReceiverKeys {
    pairs: Vec<[Point<RistrettoPoint>; 2]>,
}

uclab_runtime::messages!(SenderKey = "ot-sender-key", ReceiverKeys = "ot-receiver-keys");

fn context(ctx: &Ctx) -> Transcript {
    Transcript::new("endemic OT").bytes(ctx.session_id())
}

pub(super) struct Endemic;

impl Realization<FBaseOt> for Endemic {
    fn summary(&self) -> &'static str {
        "Masny and Rindal's"
    }

    fn declare(&self, spec: Spec) -> Spec {
        let spec = spec.atom::<Point<RistrettoPoint>>();
        spec.message::<SenderKey>().message::<ReceiverKeys>().requirement(&BASE_OT_WELL_FORMED)
    }

    fn plan(&self, settings: &mut Settings, setups: &Setups) -> Result<Factory<FBaseOt>, Invalid> {
        const BYTES_PER_SETUP: u64 = 45_000;
        settings.memory(setups.0 * BYTES_PER_SETUP);
        Ok(Factory::<FBaseOt>::new(|_| Rc::new(Self)))
    }
}

impl BaseOt for Endemic {
    fn send(&self, ctx: Ctx) -> Pending<'_, Zeroizing<Vec<[u128; 2]>>> {
        Box::pin(async move {
            let (sender, peer) = (Sender::new(&mut ctx.rng()), ctx.members()[1]);
            ctx.send(peer, &SenderKey { point: Point(sender.point()) })?;
            let ReceiverKeys { pairs } = ctx.recv(peer).await?;
            let pairs = Vec::from_iter(pairs.iter().map(|pair| pair.map(|point| point.0)));
            let keys = sender.finish(&context(&ctx), &pairs).map(Zeroizing::new);
            ctx.require(&BASE_OT_WELL_FORMED, keys, peer)
        })
    }

    fn receive(&self, ctx: Ctx, choices: u128) -> Pending<'_, Zeroizing<Vec<u128>>> {
        Box::pin(async move {
            let (receiver, peer) =
                (Receiver::new(&context(&ctx), choices, &mut ctx.rng()), ctx.members()[0]);
            let pairs = receiver.pairs().iter().map(|pair| pair.map(Point)).collect();
            ctx.send(peer, &ReceiverKeys { pairs })?;
            let SenderKey { point } = ctx.recv(peer).await?;
            let keys = receiver.finish(&context(&ctx), &point.0).map(Zeroizing::new);
            ctx.require(&BASE_OT_WELL_FORMED, keys, peer)
        })
    }
}
