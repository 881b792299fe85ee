//! Makes a signer tell its client whom it still waits for. That is a message like any other: it
//! needs the processor and the link, and meets faults and the adversary.

use std::collections::BTreeSet;

use crate::ctx::context::Ctx;
use crate::host::machine::Host;
use crate::kernel::scheduler::Scheduler;
use crate::kernel::tasks::Duty;
use crate::party::PartyId;
use crate::status::StillWaiting;

impl Scheduler<'_, '_, '_> {
    /// A `signer` that has ended its part in `job`, or that waits only for the client, says nothing.
    pub(crate) fn report_waits(&mut self, job: u64, signer: PartyId) {
        let root = self.agenda.jobs.get(&job).map(|job| job.root.clone());
        let Some((root, host)) = root.zip(self.kernel.host(signer).cloned()) else { return };
        if status(&host, job).is_none() {
            return;
        }
        let (ctx, own) = (Ctx::root(host.clone(), root.clone()), host.clone());
        // By its turn on the processor, the signer may have got further.
        let report = async move {
            status(&own, job).map_or(Ok(()), |status| ctx.send(ctx.client(), &status))
        };
        self.spawn(self.now(), host, root, Duty::Spawned, Box::pin(report), None);
    }
}

fn status(host: &Host, job: u64) -> Option<StillWaiting> {
    let mailboxes = host.mailboxes.borrow();
    let missing = mailboxes.get(&job)?.waiters().flat_map(|waiter| waiter.missing());
    let awaited = BTreeSet::from_iter(missing.filter(|party| party.client_position().is_none()));
    let servers = awaited.iter().filter_map(|party| party.number()).collect();
    (!awaited.is_empty()).then_some(StillWaiting { servers })
}
