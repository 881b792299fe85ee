//! The end of a run.

use std::collections::BTreeSet;

use crate::Bug;
use crate::abort::PEER_ABORTED;
use crate::kernel::Kernel;
use crate::live::Live;
use crate::report::{Outcome, RunReport};
use crate::trace::{Trace, TracedHost};

use super::Env;

impl Env<'_> {
    pub(crate) fn into_report(self) -> Result<RunReport, Bug> {
        let Kernel { world, mut ledger, rules, recorder, hosts, .. } = self.kernel;
        // An attack may hold contexts, which hold the world.
        world.attack.take();
        if let Some(bug) = world.bug.take() {
            return Err(bug);
        }
        let has_free_storage = world.live.is_none()
            && world.compute.sync == 0
            && hosts.iter().any(|host| !host.id.is_trusted() && host.store.is_written.get());
        let hosts = hosts.iter().map(|host| TracedHost {
            name: host.name.clone(),
            corrupt: host.corrupt,
            ideal: host.id.is_trusted(),
        });
        let trace = recorder.map(|recorder| Trace { hosts: hosts.collect(), ..recorder.trace });
        let phases = ledger.take_phases(trace.as_ref());
        let owned = |names: BTreeSet<&str>| names.into_iter().map(str::to_owned).collect();
        ledger.aborts.sort_by_key(|(phase, a)| (*phase, a.check == PEER_ABORTED.0.name, a.party));
        Ok(RunReport {
            seed: world.seed,
            outcome: phases.iter().map(|phase| phase.outcome).max().unwrap_or(Outcome::Success),
            trace_hash: ledger.take_trace_hash().to_string(),
            aborts: ledger.aborts.into_iter().map(|(_, abort)| abort).collect(),
            waiting: ledger.waiting,
            halted: world.live.as_ref().and_then(Live::halted),
            adversary_won: owned(self.wins),
            damage: owned(self.damage),
            phases,
            artifacts: self.artifacts.unwrap_or_default(),
            ideal: owned(self.ideal),
            assumes: Vec::from_iter(has_free_storage.then(|| "storage".to_owned())),
            message_shapes: ledger.shape_sum,
            rule_firings: rules.firings,
            ignored_failures: owned(world.ignored_failures.take()),
            compute_times_ns: world.tape.take().into_recording(),
            trace,
        })
    }
}
