//! Reads the results of earlier versions as today's would have them, as far as they allow.

use uclab_runtime::load::LoadReport;
use uclab_runtime::sim::{Outcome, RunReport};

use super::PointResult;

pub(crate) fn is_before_0_2(version: &str) -> bool {
    version.starts_with("0.1.")
}

/// The defaults under which `version` has run a scenario, where today's differ.
pub(crate) fn former_defaults(version: &str) -> Vec<String> {
    let defaults: &[&str] =
        if is_before_0_2(version) { &["realize.pcf=vdlpn", "network.model=flow"] } else { &[] };
    defaults.iter().map(|&assignment| assignment.to_owned()).collect()
}

/// Makes `run` comparable with one that a version before 0.2 has recorded.
pub(crate) fn remove_later_fields(run: &mut RunReport) {
    run.assumes.clear();
    run.fault_hits.clear();
    run.reused.clear();
    run.aborts.iter_mut().for_each(|abort| abort.culprits.clear());
    for phase in &mut run.phases {
        phase.ideal = false;
        phase.sent_bytes.clear();
        phase.received_bytes.clear();
        phase.lost_bytes = 0;
        if let Some(load) = &mut phase.load {
            (load.attempts, load.most_attempts) = (0, 0);
            load.sites.clear();
        }
    }
}

/// Versions before 0.2 did not mark ideal phases, named one culprit at most, and left failed requests out of a workload's
/// outcome and quantiles.
pub(crate) fn upgrade_point(point: &mut PointResult) {
    point.runs.iter_mut().for_each(upgrade_run);
    if point.phases().any(|phase| phase.load.is_some()) {
        point.caveats.push(
            "uclab 0.1 has measured this workload: its clients queued, its throughput includes \
            the warm-up, and its quantiles leave failed requests out"
                .to_owned(),
        );
    }
}

fn upgrade_run(run: &mut RunReport) {
    run.aborts.iter_mut().for_each(|abort| abort.culprits = Vec::from_iter(abort.culprit));
    for phase in &mut run.phases {
        let stand_ins: &[&str] = match &*phase.name {
            "keygen" => &["keygen"],
            "setup" => &["setup", "prep", "pcf", "mul"],
            "expand" => &["prep", "pcf"],
            "multiply" => &["mul"],
            _ => &[],
        };
        phase.ideal =
            phase.messages == 0 && run.ideal.iter().any(|own| stand_ins.contains(&&**own));
        if let Some(load) = phase.load.as_mut().filter(|load| load.completed < load.requests) {
            count_failures(load);
            (phase.outcome, run.outcome) = (Outcome::Abort, Outcome::Abort);
        }
    }
}

/// Takes away the quantiles that fall among the failed requests.
fn count_failures(load: &mut LoadReport) {
    let completed = load.completed as f64 / load.requests as f64;
    let quantiles = [
        (0.5, &mut load.p50_ns),
        (0.95, &mut load.p95_ns),
        (0.99, &mut load.p99_ns),
        (0.999, &mut load.p999_ns),
    ];
    for (share, time) in quantiles {
        time.take_if(|_| share > completed);
    }
    load.mean_ns = None;
}
