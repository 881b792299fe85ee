//! BBS+ with a single signer: the baseline for what a threshold costs.

use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_primitives::bbs::Signature;
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Protocol, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, messages};

use crate::Committee;
use crate::issuance::{self, Issuance, Part, SetUp, SignOutcome, SigningCode};
use crate::request::public::Public;
use crate::request::{Job, Records};
use crate::{KeyShare, WirePoint, WireScalar};

const SIGNER: PartyId = PartyId::server(1);

#[derive(Serialize, Deserialize)]
struct WireSignature {
    a: WirePoint,
    e: WireScalar,
    s: Option<WireScalar>,
}

messages!(WireSignature = "signature");

/// The protocol `bbs`.
pub struct PlainBbs;

struct Run(Issuance);

impl Protocol for PlainBbs {
    fn spec(&self) -> Spec {
        Spec::new("bbs", "Plain BBS+ as a baseline: server 1 holds the whole key")
            .with(issuance::declare)
            .message::<WireSignature>()
            .one_time_phase("keygen")
            .phase("sign")
            .phase("show")
            .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        ignore_refills(settings);
        Ok(Box::new(Run(Issuance::plan_for(Committee::single(), settings, true)?)))
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        self.0.parties()
    }

    fn memory(&self) -> u64 {
        self.0.memory()
    }

    fn report_memory(&self) -> u64 {
        self.0.report_memory()
    }

    fn messages(&self) -> u64 {
        self.0.messages(0)
    }

    fn request_cost(&self) -> RequestCost {
        self.0.request_cost()
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.0.committee.tolerates(corrupt)
    }

    fn run(&self, env: &mut Env) {
        let keys = self.0.committee.generate_key(env);
        self.0.run_with(env, self, &keys);
    }
}

impl SigningCode for Run {
    type State = KeyShare;

    fn set_up(&self, _: &mut Env, keys: &Outputs<KeyShare>, _: u64) -> SetUp<KeyShare> {
        SetUp::of(keys.clone())
    }

    fn key(key: &KeyShare) -> Option<&KeyShare> {
        Some(key)
    }

    async fn sign(
        &self,
        ctx: &Ctx,
        public: &Public,
        key: Result<&KeyShare, Abort>,
        part: &Part,
    ) -> Result<SignOutcome, Abort> {
        let Part::Client(order) = part else {
            return answer(ctx, public, key?).await.map(SignOutcome::Served);
        };
        let unblinding = order.send(ctx, public).await?;
        let WireSignature { a, e, s } = ctx.recv(SIGNER).await?;
        public
            .accept(ctx, unblinding, Signature { a: a.0, e: e.0, s: s.map(|s| s.0) })
            .await
            .map(SignOutcome::Credential)
    }
}

/// The signer's side.
async fn answer(ctx: &Ctx, public: &Public, key: &KeyShare) -> Result<Job, Abort> {
    let job = Job::receive(ctx, public, &Records::new()).await?;
    // The base is summed as the threshold signers sum it, or the baseline would be slower.
    let sign = || public.scheme.sign_base(&key.secret, &job.base(public), &mut ctx.rng());
    let Signature { a, e, s } = ctx.span("sign", sign);
    let reply = WireSignature { a: wire::Point(a), e: wire::Scalar(e), s: s.map(wire::Scalar) };
    ctx.send(ctx.client(), &reply).map(|()| job)
}
