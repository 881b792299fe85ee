//! The smallest protocol, and the kernel's benchmark.

use serde::{Deserialize, Serialize};
use uclab_runtime::codec::MAX_MESSAGE_BYTES;
use uclab_runtime::deployment::{Deployment, Layout, Request, Script, Terms, one_by_one};
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Key, Protocol, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, Env, Outputs, PartyId, Requirement};

const N: Key<u16> = Key::integer("n", 1..=4096, 3).doc("Parties");
const ROUNDS: Key<u32> = Key::integer("rounds", 1..=1_000_000, 1).doc("Rounds");
const SIZE: Key<usize> =
    Key::integer("size", 0..=MAX_MESSAGE_BYTES as u64 - 8, 100).doc("Payload bytes per message");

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
        Spec::new("all-to-all", "In each round, every party sends to all others and waits for all")
            .key(&N)
            .key(&ROUNDS)
            .key(&SIZE)
            .phase("exchange")
            .deployment()
            .message::<Payload>()
            .requirement(&PAYLOAD_SIZE)
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        ignore_refills(settings);
        Ok(Box::new(Exchange {
            n: settings.read(&N),
            rounds: settings.read(&ROUNDS),
            size: settings.read(&SIZE),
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

    fn request_cost(&self) -> RequestCost {
        let mut cost = RequestCost::among(self.n.into());
        cost.memory += self.memory();
        cost.messages = self.messages();
        cost.traffic = u64::from(self.n - 1) * u64::from(self.rounds) * self.size as u64;
        cost
    }

    fn run(&self, env: &mut Env) {
        env.drive(self, Outputs::stateless(&self.parties()), &mut ());
    }
}

impl Deployment for Exchange {
    type State = ();
    type Input = ();
    type Output = ();

    fn layout(&self) -> Layout {
        Layout::new(self.parties())
    }

    fn request(&self, terms: Terms) -> Request<()> {
        Request::new("exchange", terms.signers.iter().map(|&party| (party, ())))
    }

    fn script(&self, env: &Env) -> Script<'_, ()> {
        one_by_one(self, env, 1, env.rng("inputs"))
    }

    async fn serve(&self, ctx: &Ctx, _: Result<&(), Abort>, (): &()) -> Result<(), Abort> {
        let others = ctx.others();
        let mut payload = Payload { data: Bytes(vec![0; self.size]) };
        for round in 1..=self.rounds {
            // Distinct contents, so that a replay shows in the trace.
            payload.data.0.iter_mut().zip(round.to_le_bytes()).for_each(|(byte, new)| *byte = new);
            for &party in &others {
                ctx.send(party, &payload)?;
            }
            let payloads = ctx.gather::<Payload>(&others).await?;
            Abort::collect(payloads.iter().map(|(from, Payload { data })| {
                ctx.require(&PAYLOAD_SIZE, (data.len() == self.size).then_some(()), *from)
            }))?;
        }
        Ok(())
    }
}
