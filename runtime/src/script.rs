//! The driver of a run without a workload: each request is a phase, and waits for those before it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::abort::STATE_MISSING;
use crate::codec;
use crate::deployment::{Deployed, Deployment, Request, Terms};
use crate::env::environment::Env;
use crate::env::phases::Phase;
use crate::outputs::Outputs;
use crate::party::PartyId;

const WARMUP: &str = "warmup";

/// A request that runs before those that count.
pub(crate) struct WarmupRequest {
    pub(crate) index: u64,
    pub(crate) client: Option<PartyId>,
    pub(crate) signers: Vec<PartyId>,
}

/// A follow-up, as one process that follows gets to know it.
#[derive(Serialize, Deserialize)]
struct FollowUp<Input> {
    phase: String,
    members: Vec<PartyId>,
    offset: Duration,
    input: Option<Input>,
}

pub(crate) fn run<D: Deployment>(env: &mut Env, mut deployed: Deployed<D>) {
    let deployment = deployed.deployment;
    let layout = deployment.layout();
    // A script counts its indices up from 0, so those of the warm-up come down from the other end.
    let (end, client) = (layout.batch.unwrap_or(u32::MAX.into()), env.clients().first().copied());
    let request = |index| WarmupRequest { index, client, signers: layout.signers.clone() };
    warm_up(env, &mut deployed, (end.saturating_sub(env.warmup)..end).map(request).collect());

    let (mut done, mut refreshes) = (0u64, 0);
    for group in deployment.script(env) {
        let due = done.checked_div(layout.refresh_every).unwrap_or(0);
        if due > refreshes && !deployed.refresh(env, 0) {
            return;
        }
        refreshes = due;
        for _ in &group {
            deployed.run_ahead(env, done);
            done += 1;
        }
        run_group(env, &mut deployed, &group);
    }
}

/// All that belongs to these `requests` is the phase `warmup`. The referee judges them, and they leave no
/// artifacts.
pub(crate) fn warm_up<D: Deployment>(
    env: &mut Env,
    deployed: &mut Deployed<D>,
    requests: Vec<WarmupRequest>,
) {
    let (deployment, artifacts, mut rng) =
        (deployed.deployment, env.artifacts.take(), env.rng(WARMUP));
    for WarmupRequest { index, client, signers } in requests {
        if let Some(ahead) = deployment.ahead(index) {
            deployed.run_as_phases(env, &[Request { phase: WARMUP, ..ahead }]);
        }
        let request = deployment.request(Terms { index, signers: &signers, client, rng: &mut rng });
        run_group(env, deployed, &[Request { phase: WARMUP, ..request }]);
    }
    env.artifacts = artifacts;
}

/// Runs the requests of `group` at the same time, and then their follow-ups one by one.
fn run_group<D: Deployment>(
    env: &mut Env,
    deployed: &mut Deployed<D>,
    group: &[Request<D::Input>],
) {
    for (request, outputs) in group.iter().zip(deployed.run_as_phases(env, group)) {
        let outputs = env.gather(outputs);
        let mut follow_up = deployed.follow_up(env, request, &outputs);
        if let Some(follow_up) = follow_up.as_mut().filter(|_| request.phase == WARMUP) {
            follow_up.phase = WARMUP;
        }
        let later = run_follow_up(env, deployed, follow_up.as_ref()).map(|later| env.gather(later));
        // The referee looks last, so that it has the claims that the follow-up has led to.
        deployed.watch(env, request, &outputs);
        if let Some((follow_up, later)) = follow_up.zip(later) {
            deployed.watch(env, &follow_up, &later);
        }
    }
}

/// Only the process that leads knows the `request`, and tells each of the others its part.
fn run_follow_up<D: Deployment>(
    env: &mut Env,
    deployed: &Deployed<D>,
    request: Option<&Request<D::Input>>,
) -> Option<Outputs<D::Output>> {
    let part = |party| {
        request.map(|request| FollowUp {
            phase: request.phase.to_owned(),
            members: request.members(),
            offset: request.offset,
            input: request.input_of(party),
        })
    };
    let word = env.network.dictate(&mut env.kernel, &|party| codec::encode(&part(party)));
    if let Some(request) = request {
        return deployed.run_as_phases(env, std::slice::from_ref(request)).pop();
    }
    let FollowUp::<D::Input> { phase, members, offset, input } =
        codec::decode::<Option<_>>(&word?)??;
    let name = env.kernel.spec.phases().iter().find(|name| **name == phase)?;
    let phases = [Phase::new(name, &members).after(offset)];
    env.phases(&phases, async |ctx, _| {
        deployed.serve(ctx, ctx.require(&STATE_MISSING, input.as_ref(), None)?).await
    })
    .pop()
}
