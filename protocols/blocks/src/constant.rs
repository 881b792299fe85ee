//! Servers that take a fixed time per request: a queue whose behaviour is known from theory.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uclab_runtime::deployment::{Deployment, Layout, Request, Script, Terms, one_by_one};
use uclab_runtime::load::{self, RequestCost};
use uclab_runtime::registry::{Experiment, Invalid, Key, Protocol, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};

#[derive(Serialize, Deserialize)]
struct Ping;

uclab_runtime::messages!(Ping = "ping");

const N: Key<u16> = Key::integer("n", 1..=256, 1).doc("Servers");
const SERVICE: Key<Option<Duration>> =
    Key::duration("service").doc("The processor time per request. Defaults to 1 ms");

/// The protocol `constant`.
pub struct Constant;

struct Servers {
    n: u16,
    service: Duration,
}

impl Protocol for Constant {
    fn spec(&self) -> Spec {
        Spec::new("constant", "A client asks one server, which takes a fixed time to answer")
            .key(&N)
            .key(&SERVICE)
            .message::<Ping>()
            .phase("request")
            .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        load::ignore_refills(settings);
        let service = settings.read(&SERVICE).unwrap_or(Duration::from_millis(1));
        Ok(Box::new(Servers { n: settings.read(&N), service }))
    }
}

impl Experiment for Servers {
    fn parties(&self) -> Vec<PartyId> {
        [PartyId::servers(self.n), vec![PartyId::CLIENT]].concat()
    }

    fn request_cost(&self) -> RequestCost {
        let mut cost = RequestCost::among(1);
        cost.spent = self.service.as_nanos() as u64;
        cost
    }

    fn run(&self, env: &mut Env) {
        env.drive(self, Outputs::stateless(&PartyId::servers(self.n)), &mut ());
    }
}

impl Deployment for Servers {
    type State = ();
    type Input = ();
    type Output = ();

    fn layout(&self) -> Layout {
        Layout::new(PartyId::servers(1))
    }

    fn request(&self, terms: Terms) -> Request<()> {
        let members = terms.signers.iter().copied().chain(terms.client);
        Request::new("request", members.map(|party| (party, ())))
    }

    fn script(&self, env: &Env) -> Script<'_, ()> {
        one_by_one(self, env, 1, env.rng("inputs"))
    }

    async fn serve(&self, ctx: &Ctx, _: Result<&(), Abort>, (): &()) -> Result<(), Abort> {
        let peer = ctx.others()[0];
        if ctx.me() == ctx.client() {
            return ctx.call(peer, &Ping).await.map(|Ping| ());
        }
        let Ping = ctx.recv(peer).await?;
        ctx.spend(self.service);
        ctx.send(peer, &Ping)
    }
}
