//! What the driver of a live workload makes of its followers' news. It believes each about itself
//! alone, and about no time that has yet to come.

use crate::abort::{Abort, PEER_ABORTED};
use crate::codec;
use crate::deployment::Deployment;
use crate::ending::Ending;
use crate::kernel::scheduler::Ended;
use crate::party::PartyId;
use crate::readers::activity::Activity;
use crate::workload::state::Driver;
use crate::workload::words::{News, PartResult};

impl<D: Deployment> Driver<'_, '_, '_, D> {
    pub(super) fn hear(&mut self, party: PartyId, word: &[u8]) {
        let is_party = |other: &PartyId| self.env.kernel.host(*other).is_some();
        match codec::decode::<News<D::Output>>(word) {
            Some(News::Activity(
                Activity::Sent { to: other, .. } | Activity::Heard { from: other, .. },
            )) if !is_party(&other) => {}
            Some(News::Activity(activity)) => {
                let job = if let Activity::Heard { job, .. } = activity { Some(job) } else { None };
                self.activity.borrow_mut().add(party, activity);
                job.into_iter().for_each(|job| self.note_mail(job));
            }
            Some(News::Ended { job, at, result }) => {
                self.hear_of_end(job, party, at.min(self.env.kernel.now()), result)
            }
            None => {}
        }
    }

    fn hear_of_end(&mut self, job: u64, party: PartyId, at: u64, result: PartResult<D::Output>) {
        let kernel = &self.env.kernel;
        let (how, ending) = match result {
            PartResult::Finished(output) => {
                (Ended::Finished, output.map_or(Ending::Silent, Ending::Output))
            }
            PartResult::Aborted { check, mut culprits, mut conflicts, mut silent } => {
                let known = kernel.spec.checks().iter().find(|known| known.name == check);
                let is_party = |party: &PartyId| kernel.host(*party).is_some();
                culprits.retain(is_party);
                conflicts.retain(|pair| pair.iter().all(is_party));
                silent.retain(is_party);
                let check = known.map_or(PEER_ABORTED.0.name, |known| known.name);
                (Ended::Aborted(Abort { check, culprits, conflicts, silent }), Ending::Abort)
            }
            PartResult::Lost => (Ended::Lost, Ending::Silent),
        };
        if let Some(open) = self.open.get(&job) {
            if !open.running.contains(&party) || open.results.is_void(party) {
                return;
            }
            open.results.replace(party, ending);
        }
        self.note_end(job, party, how, at);
    }

    /// The part of `party` in `job` has ended `at` this time of the run.
    pub(super) fn note_end(&mut self, job: u64, party: PartyId, how: Ended, at: u64) {
        match &self.refill {
            Some(refill) if refill.job == job => self.end_part_in_refill(party, how),
            _ => self.end_part(job, party, how, at),
        }
    }
}
