//! A round-based protocol as a whole protocol of uclab.

use round_based::ProtocolMessage;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use uclab_runtime::deployment::{Deployment, Layout, Referee, Request, Script, Terms, one_by_one};
use uclab_runtime::load::{RequestCost, ignore_refills, scripted_requests};
use uclab_runtime::registry::{Experiment, Finding, Invalid, Key, Protocol, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};

use crate::delivery::{self, Error, Party, Round};
use crate::seat::Seat;

const N: Key<u16> = Key::integer("n", 2..=256, 3).doc("Parties");
const EXECUTIONS: Key<u64> =
    Key::integer("executions", 0..=1 << 24, 1).doc("Executions per run, one after another");

const DISAGREEMENT: Finding =
    Finding::damage("disagreement", "Two honest parties ended with different outputs");

/// What uclab has to know about a protocol among n parties.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait RoundBased: Clone + Send + Sync + 'static {
    /// Its name in scenario files.
    const NAME: &'static str;
    /// One line about it.
    const SUMMARY: &'static str;
    /// The variants of [`Self::Msg`], in their order.
    const ROUNDS: &'static [Round];
    /// Whether all honest parties must have the same output. A referee then sees to that.
    const HAS_COMMON_OUTPUT: bool;
    /// Its message type.
    type Msg: ProtocolMessage + Serialize + DeserializeOwned;
    /// What it reads from a scenario.
    type Parameters: Send + Sync;
    /// What a party ends with. It goes into the results, so leave secrets out of it.
    type Output: Serialize + DeserializeOwned;

    /// Adds its keys. It has `n` and `executions` already.
    fn declare(&self, spec: Spec) -> Spec {
        spec
    }

    /// Reads its keys, for `n` parties.
    fn plan(&self, settings: &mut Settings, n: u16) -> Result<Self::Parameters, Invalid>;

    /// One party's part in one execution.
    async fn run(
        &self,
        parameters: &Self::Parameters,
        party: Party<'_, Self::Msg>,
        seat: Seat,
    ) -> Result<Self::Output, Error>;
}

/// The protocol around a [`RoundBased`] one, for `Registry::with`. Its phase is `run`, and
/// `artifacts.outputs` has each party's last output.
pub struct Adapter<P>(pub P);

struct Run<P: RoundBased> {
    protocol: P,
    parameters: P::Parameters,
    n: u16,
    executions: u64,
}

impl<P: RoundBased> Protocol for Adapter<P> {
    fn spec(&self) -> Spec {
        let spec = Spec::new(P::NAME, P::SUMMARY).key(&N).key(&EXECUTIONS);
        let spec = if P::HAS_COMMON_OUTPUT { spec.finding(DISAGREEMENT) } else { spec };
        self.0.declare(delivery::declare(spec, P::ROUNDS)).phase("run").deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        ignore_refills(settings);
        let (n, executions) = (settings.read(&N), scripted_requests(settings, &EXECUTIONS));
        let parameters = self.0.plan(settings, n)?;
        Ok(Box::new(Run { protocol: self.0.clone(), parameters, n, executions }))
    }
}

impl<P: RoundBased> Experiment for Run<P> {
    fn parties(&self) -> Vec<PartyId> {
        PartyId::servers(self.n)
    }

    fn report_memory(&self) -> u64 {
        self.executions * (3000 + 400 * u64::from(self.n))
    }

    fn messages(&self) -> u64 {
        self.executions * P::ROUNDS.len() as u64 * u64::from(self.n).pow(2)
    }

    fn request_cost(&self) -> RequestCost {
        RequestCost::among(self.n.into())
    }

    fn run(&self, env: &mut Env) {
        let mut judge = Judge::default();
        env.drive(self, Outputs::stateless(&self.parties()), &mut judge);
        env.publish("outputs", judge.last_outputs.into());
    }
}

impl<P: RoundBased> Deployment for Run<P> {
    type State = ();
    type Input = ();
    type Output = P::Output;

    fn layout(&self) -> Layout {
        Layout::new(self.parties())
    }

    fn request(&self, terms: Terms) -> Request<()> {
        Request::new("run", terms.signers.iter().map(|&party| (party, ())))
    }

    fn script(&self, env: &Env) -> Script<'_, ()> {
        one_by_one(self, env, self.executions, env.rng("inputs"))
    }

    async fn serve(&self, ctx: &Ctx, _: Result<&(), Abort>, (): &()) -> Result<P::Output, Abort> {
        delivery::connect(ctx, P::ROUNDS, async |party, seat| {
            self.protocol.run(&self.parameters, party, seat).await
        })
        .await
    }
}

#[derive(Default)]
struct Judge {
    last_outputs: Map<String, Value>,
}

impl<P: RoundBased> Referee<Run<P>> for Judge {
    fn watch(&mut self, env: &mut Env, _: &Request<()>, outputs: &Outputs<P::Output>) {
        let encoded = outputs.honest().map(|(_, output)| uclab_runtime::codec::encode(output));
        if P::HAS_COMMON_OUTPUT && Vec::from_iter(encoded).windows(2).any(|two| two[0] != two[1]) {
            env.confirm(DISAGREEMENT);
        }
        let as_json = |output| {
            serde_json::to_value(output).unwrap_or_else(|why| format!("not JSON: {why}").into())
        };
        self.last_outputs =
            outputs.iter().map(|(party, output)| (party.to_string(), as_json(output))).collect();
    }
}
