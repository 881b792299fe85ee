//! The end of a run.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::abort::{Bug, PEER_ABORTED};
use crate::env::environment::Env;
use crate::host::machine::Host;
use crate::kernel::state::Kernel;
use crate::report::run::{Outcome, RunReport};
use crate::report::trace::TracedHost;

impl Env<'_> {
    pub(crate) fn into_report(self) -> Result<RunReport, Bug> {
        let Kernel { run, mut ledger, threat, hosts, .. } = self.kernel;
        if let Some(bug) = run.bug.take().or(self.network.remote_bug()) {
            return Err(bug);
        }
        let has_free_storage = self.network.runs_all()
            && run.compute.sync == 0
            && hosts.iter().any(|host| !host.id.is_trusted() && host.store.is_written.get());
        let traced_host = |host: &Rc<Host>| TracedHost {
            name: host.name.clone(),
            corrupt: threat.ever_corrupt.contains(&host.id),
            ideal: host.id.is_trusted(),
        };
        let recorder = self.recorder.map(|recorder| recorder.take());
        let phases =
            ledger.take_phases(|start, last| recorder.as_ref()?.critical_path(start, last));
        let mut fault_hits = run.faults.take_hits();
        for (number, hits) in fault_hits.iter_mut().enumerate() {
            *hits += self.network.packets_lost_to(number);
        }
        let owned = |names: BTreeSet<&str>| names.into_iter().map(str::to_owned).collect();
        ledger.aborts.sort_by_key(|(phase, a)| (*phase, a.check == PEER_ABORTED.0.name, a.party));
        Ok(RunReport {
            seed: run.seed,
            outcome: phases.iter().map(|phase| phase.outcome).max().unwrap_or(Outcome::Success),
            trace_hash: ledger.take_trace_hash().to_string(),
            aborts: ledger.aborts.into_iter().map(|(_, abort)| abort).collect(),
            waiting: ledger.waiting,
            interrupted: ledger.interrupted,
            incidents: ledger.incidents,
            halted: self.network.halted(),
            adversary_won: owned(self.wins),
            damage: owned(self.damage),
            phases,
            preparation: self.preparation,
            artifacts: self.artifacts.unwrap_or_default(),
            ideal: owned(self.ideal),
            assumes: Vec::from_iter(has_free_storage.then(|| "storage".to_owned())),
            message_shapes: ledger.shape_sum,
            trace: recorder
                .and_then(|recorder| recorder.into_trace(hosts.iter().map(traced_host).collect())),
            rule_firings: threat.rules.firings,
            fault_hits,
            moves_made: threat.moves.iter().map(|(_, is_made)| *is_made).collect(),
            reused: run.reused.take().into_iter().collect(),
            ignored_failures: owned(run.ignored_failures.take()),
            costs_charged: run.costs.iter().flat_map(|costs| costs.used.take()).collect(),
            step_times: run.profile.iter().flat_map(|profile| profile.take().times).collect(),
            compute_times_ns: run.tape.take().into_recording(),
        })
    }
}
