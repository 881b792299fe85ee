//! Hands a deployment to the driver that the scenario asks for.

use crate::deployment::{Deployed, Deployment, Layout, Referee};
use crate::env::environment::Env;
use crate::outputs::Outputs;
use crate::report::run::Preparation;

impl Env<'_> {
    /// Makes the run's requests of `deployment`, whose parties have these `states`: those of the
    /// scenario's workload if it has one, and otherwise the deployment's script. It makes none
    /// unless every honest party has its state.
    pub fn drive<D: Deployment>(
        &mut self,
        deployment: &D,
        states: Outputs<D::State>,
        referee: &mut dyn Referee<D>,
    ) {
        let Some(states) = Deployed::<D>::share_states(self, states) else { return };
        let mut deployed = Deployed { deployment, states, referee };
        match self.workload.clone() {
            Some(workload) => {
                let warmup = crate::workload::signers::warmup_requests(
                    self,
                    &workload,
                    &deployment.layout(),
                );
                crate::script::warm_up(self, &mut deployed, warmup);
                crate::workload::jobs::work_ahead(
                    self,
                    &deployed,
                    &workload,
                    self.warmup..self.warmup,
                );
                match self.network.leads() {
                    true => crate::workload::driver::run(self, deployed, &workload),
                    false => crate::workload::follower::run(self, deployed, &workload),
                }
            }
            None => {
                self.note_preparation(&deployment.layout());
                crate::script::run(self, deployed);
            }
        }
    }

    /// All phases so far have prepared for requests. Where those come in batches, a refill would
    /// repeat every phase that is not declared to be paid for once.
    fn note_preparation(&mut self, layout: &Layout) {
        let (ledger, spec) = (&mut self.kernel.ledger, self.kernel.spec);
        let (once, per_batch) = (0..ledger.len()).partition(|&position| {
            layout.batch.is_none() || spec.is_one_time(&ledger.report(position).name)
        });
        let preparation = Preparation { once, per_batch, batch: layout.batch };
        self.preparation = Some(preparation).filter(|_| layout.refresh_every == 0);
    }
}
