//! Servers that take a fixed time per request: a queue whose behaviour is known from theory.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uclab_runtime::load::{self, Attempt, RequestCost, Service};
use uclab_runtime::registry::{Experiment, Invalid, Kind, Parameter, Protocol, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, PartyId, Pending};

#[derive(Serialize, Deserialize)]
struct Ping;

uclab_runtime::messages!(Ping = "ping");

/// The protocol `constant`.
pub struct Constant;

struct Servers {
    n: u16,
    service: Duration,
}

impl Protocol for Constant {
    fn spec(&self) -> Spec {
        Spec::new("constant", "A client asks one server, which takes a fixed time to answer")
            .parameter(Parameter::integer("n", 1..=256, 1, "Servers"))
            .parameter(Parameter::new(
                "service",
                Kind::Duration,
                "The processor time per request. Defaults to 1 ms",
            ))
            .message::<Ping>()
            .phase("request")
            .phase("load")
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        load::ignore_refills(settings);
        let service = settings.duration("params.service").unwrap_or(Duration::from_millis(1));
        Ok(Box::new(Servers { n: settings.integer("params.n"), service }))
    }
}

impl Servers {
    async fn request(&self, ctx: &Ctx) -> Result<(), Abort> {
        let peer = ctx.others()[0];
        if ctx.me() == ctx.client() {
            return ctx.call(peer, &Ping).await.map(|Ping| ());
        }
        let Ping = ctx.recv(peer).await?;
        ctx.spend(self.service);
        ctx.send(peer, &Ping)
    }
}

impl Experiment for Servers {
    fn parties(&self) -> Vec<PartyId> {
        [PartyId::servers(self.n), vec![PartyId::CLIENT]].concat()
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        Err(Invalid::new(
            "protocol",
            "a fixed service time exists only in a simulation",
            "leave out --live",
        ))
    }

    fn request_cost(&self) -> RequestCost {
        let mut cost = RequestCost::among(1);
        cost.spent = self.service.as_nanos() as u64;
        cost
    }

    fn admit_workload(&self) -> Result<(), Invalid> {
        Ok(())
    }

    fn run(&self, env: &mut Env) {
        if env.workload().is_some() {
            return env.serve(self);
        }
        env.phase("request", &[PartyId::server(1), PartyId::CLIENT], async |ctx| {
            self.request(ctx).await
        });
    }
}

impl Service for Servers {
    fn signers(&self) -> Vec<PartyId> {
        PartyId::servers(1)
    }

    fn attempt(&self, ctx: Ctx, _: Attempt) -> Pending<'_, ()> {
        Box::pin(async move { self.request(&ctx).await })
    }
}
