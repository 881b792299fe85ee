//! The driver of a run without a workload: each request is a phase, and waits for those before it.

use crate::deployment::{Deployed, Deployment};
use crate::env::environment::Env;

pub(crate) fn run<D: Deployment>(env: &mut Env, mut deployed: Deployed<D>) {
    let deployment = deployed.deployment;
    let refresh_every = deployment.layout().refresh_every;
    let (mut done, mut refreshes) = (0u64, 0);
    for group in deployment.script(env) {
        let due = done.checked_div(refresh_every).unwrap_or(0);
        if due > refreshes && !deployed.refresh(env, 0) {
            return;
        }
        refreshes = due;
        for _ in &group {
            deployed.run_ahead(env, done);
            done += 1;
        }
        for (request, outputs) in group.iter().zip(deployed.run_as_phases(env, &group)) {
            // The referee looks last, so that it has the claims that the follow-up has led to.
            let follow_ups = Vec::from_iter(deployment.follow_up(env, request, &outputs));
            let later = if follow_ups.is_empty() {
                Vec::new()
            } else {
                deployed.run_as_phases(env, &follow_ups)
            };
            deployed.referee.watch(env, request, &outputs);
            for (follow_up, outputs) in follow_ups.iter().zip(&later) {
                deployed.referee.watch(env, follow_up, outputs);
            }
        }
    }
}
