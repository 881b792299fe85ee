//! One process's part in a live run, where the clock is the wall's and mail comes off the wire.

use std::rc::Rc;

use uclab_netsim::{LinkLimits, Topology};

use crate::host::run_state::LiveLink;
use crate::kernel::network::Network;
use crate::live::coordinator::Coordinator;
use crate::live::party_process::PartyProcess;
use crate::networks::coordinator::CoordinatorNetwork;
use crate::networks::party::PartyNetwork;

/// This process's part in a live run.
#[derive(Clone)]
pub enum Live {
    /// A party or the dealer.
    Party(Rc<PartyProcess>),
    /// The coordinator.
    Coordinator(Rc<Coordinator>),
}

impl Live {
    /// The way from a party's own code to the other processes.
    pub(crate) fn link(&self) -> Option<Rc<dyn LiveLink>> {
        if let Self::Party(process) = self { Some(process.clone()) } else { None }
    }

    /// Waits until all processes are there and connected. `model` has the scenario's links.
    pub(crate) fn connect(self, model: (Topology, LinkLimits)) -> Box<dyn Network> {
        match self {
            Self::Party(process) => {
                process.warm_up();
                let model = process.wire.is_shaped().then_some(model);
                Box::new(PartyNetwork::new(process, model))
            }
            Self::Coordinator(coordinator) => {
                coordinator.barrier(|_| ());
                coordinator.barrier(|_| ());
                let model = coordinator.wire.is_shaped().then_some(model);
                Box::new(CoordinatorNetwork::new(coordinator, model))
            }
        }
    }
}
