//! The jobs of a workload, as every process of a run starts them.

use std::ops::Range;
use std::rc::Rc;

use uclab_netsim::Nanos;

use crate::abort::STATE_MISSING;
use crate::deployment::{Deployed, Deployment, Request};
use crate::env::environment::Env;
use crate::env::phases::Results;
use crate::host::machine::Host;
use crate::host::processor::Sharing;
use crate::kernel::scheduler::{JobSpec, Scheduler};
use crate::load::{Refill, Workload};
use crate::party::PartyId;
use crate::workload::words::RefillTerms;

/// Does what can be done ahead of the requests up to the next refresh, and of a few retries. Any
/// beyond them has to do that work itself. `next` spans the clients' next indices.
pub(crate) fn work_ahead<D: Deployment>(
    env: &mut Env,
    deployed: &Deployed<D>,
    workload: &Workload,
    next: Range<u64>,
) {
    let mut expected = workload.expected_requests();
    if let refresh_every @ 1.. = deployed.deployment.layout().refresh_every {
        expected = expected.min(refresh_every as f64);
    }
    let owners = workload.index_owners().unwrap_or(1);
    let count = (expected + 3.0 * (expected * owners as f64).sqrt()) as u64;
    for index in next.start..=next.end.saturating_add(count) {
        if !deployed.run_ahead(env, index) {
            break;
        }
    }
}

/// Each of a server's cores takes up requests of its own. A client stands for many users, unless it
/// has been given cores.
pub(super) fn sharing(host: &Host) -> Sharing {
    match host.id.number().is_some() || host.machine.cores.is_some() {
        true => Sharing::PerCore(host.cores()),
        false => Sharing::Unlimited,
    }
}

/// Begins the phase `load`, and returns its position and its start.
pub(super) fn begin_load(scheduler: &mut Scheduler, workload: &Workload) -> (usize, Nanos) {
    scheduler.begin(sharing);
    scheduler.set_origin();
    let start = scheduler.now();
    (scheduler.open_phase("load", start, &workload.clients[..1]), start)
}

impl<'d, D: Deployment> Deployed<'d, D> {
    /// Starts an attempt or a follow-up. `request` has the inputs of the members that run here.
    pub(super) fn start_request(
        &self,
        scheduler: &mut Scheduler<'_, '_, 'd>,
        spec: JobSpec,
        request: &Rc<Request<D::Input>>,
    ) -> (u64, Rc<Results<D::Output>>) {
        let (deployment, results) = (self.deployment, Results::new(scheduler.kernel, spec.members));
        let root = scheduler.start(spec, |ctx, counts| {
            let (request, results, states) =
                (request.clone(), results.clone(), self.states.clone());
            Box::pin(async move {
                let input = ctx.require(&STATE_MISSING, request.input_of(Some(ctx.me())), None)?;
                let result =
                    deployment.serve(&ctx, states.own(&ctx).map(|state| &**state), input).await;
                results.keep(&ctx, counts, result)
            })
        });
        (root.job, results)
    }

    /// All parties that have a state take part in a refill.
    pub(super) fn refill_members(&self) -> Vec<PartyId> {
        self.states.endings.keys().copied().collect()
    }

    /// Starts a refill as a phase of its own, and returns that and its job.
    pub(super) fn start_refill(
        &self,
        scheduler: &mut Scheduler<'_, '_, 'd>,
        workload: &Workload,
        terms: RefillTerms,
    ) -> (usize, u64) {
        let RefillTerms { number, at, batch, needed } = terms;
        let (deployment, members) = (self.deployment, &self.refill_members());
        let phase = scheduler.open_phase("refill", at, members);
        let has_all_cores = workload.refill == Refill::Blocking;
        let root = scheduler.start(
            JobSpec { name: "refill", number, phase, members, start: at, has_all_cores },
            |ctx, _| {
                let states = self.states.clone();
                Box::pin(
                    async move { deployment.refill(&ctx, states.own(&ctx)?, batch, needed).await },
                )
            },
        );
        (phase, root.job)
    }
}
