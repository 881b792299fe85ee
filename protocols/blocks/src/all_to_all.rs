//! The smallest protocol, and the kernel's benchmark.

use serde::{Deserialize, Serialize};
use uclab_runtime::codec::MAX_MESSAGE_BYTES;
use uclab_runtime::registry::{Experiment, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, Env, PartyId, Requirement};

const PAYLOAD_SIZE: Requirement = Requirement::new("payload-size", "A payload has the agreed size");

#[derive(Serialize, Deserialize)]
struct Payload {
    data: Bytes,
}

uclab_runtime::messages!(Payload = "payload");

/// The protocol `all-to-all`.
pub struct AllToAll;

struct Exchange {
    n: u16,
    rounds: u32,
    size: usize,
}

impl Protocol for AllToAll {
    fn spec(&self) -> Spec {
        let largest = MAX_MESSAGE_BYTES as u64 - 8;
        Spec::new("all-to-all", "In each round, every party sends to all others and waits for all")
            .parameter(Parameter::integer("n", 1..=4096, 3, "Parties"))
            .parameter(Parameter::integer("rounds", 1..=1_000_000, 1, "Rounds"))
            .parameter(Parameter::integer("size", 0..=largest, 100, "Payload bytes per message"))
            .phase("exchange")
            .message::<Payload>()
            .requirement(&PAYLOAD_SIZE)
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        Ok(Box::new(Exchange {
            n: settings.integer("params.n"),
            rounds: settings.integer("params.rounds"),
            size: settings.integer("params.size"),
        }))
    }
}

impl Experiment for Exchange {
    fn parties(&self) -> Vec<PartyId> {
        PartyId::servers(self.n)
    }

    fn memory(&self) -> u64 {
        const KERNEL_BYTES_PER_MESSAGE: u64 = 750;
        u64::from(self.n).pow(2) * (self.size as u64 + KERNEL_BYTES_PER_MESSAGE)
    }

    fn messages(&self) -> u64 {
        u64::from(self.n).pow(2) * self.rounds as u64
    }

    fn run(&self, env: &mut Env) {
        env.phase("exchange", &self.parties(), async |ctx| self.exchange(ctx).await);
    }
}

impl Exchange {
    async fn exchange(&self, ctx: &Ctx) -> Result<(), Abort> {
        let others = ctx.others();
        let mut payload = Payload { data: Bytes(vec![0; self.size]) };
        for round in 1..=self.rounds {
            // Distinct contents, so that a replay shows in the trace.
            payload.data.0.iter_mut().zip(round.to_le_bytes()).for_each(|(byte, new)| *byte = new);
            for &party in &others {
                ctx.send(party, &payload)?;
            }
            for (from, received) in ctx.gather::<Payload>(&others).await? {
                ctx.require(&PAYLOAD_SIZE, (received.data.len() == self.size).then_some(()), from)?;
            }
        }
        Ok(())
    }
}
