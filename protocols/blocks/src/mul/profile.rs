//! What the bundled multipliers share: the choice of parameters, and what their products cost.

use uclab_runtime::registry::{Factory, Invalid, Key, Settings};

use super::interface::Demand;
use crate::ot::{FOt, Setups};

pub(super) const PROFILE: Key<&str> = Key::choice("profile", &["hardened", "paper"])
    .doc("The multiplier's parameters and checks: repaired, or as its paper has them");

pub(super) fn is_paper(settings: &Settings) -> bool {
    settings.read(&PROFILE) == "paper"
}

/// Rough costs, fitted to runs.
pub(super) struct Costs {
    pub(super) bytes_per_setup: u64,
    /// The memory of a product outside a workload.
    pub(super) bytes_per_product: u64,
    /// The memory of a product in a request that waits.
    pub(super) bytes_per_waiting_product: u64,
    pub(super) traffic_per_product: u64,
    /// Each party's CPU time.
    pub(super) nanos_per_product: u64,
}

impl Costs {
    pub(super) fn report(self, settings: &Settings, demand: &Demand) {
        settings.memory(
            demand.setups * self.bytes_per_setup + demand.open_products * self.bytes_per_product,
        );
        let products = demand.products_per_request;
        settings.request_cost(move |cost| {
            cost.memory += products * self.bytes_per_waiting_product;
            cost.messages += 8 * products;
            cost.traffic += products * self.traffic_per_product / cost.signers;
            cost.computation += 2 * products * self.nanos_per_product / cost.signers;
        });
    }
}

/// The plan of a multiplier that takes so many `transfers` per product.
pub(super) fn plan_over_ot(
    settings: &mut Settings,
    demand: &Demand,
    transfers: usize,
) -> Result<Factory<FOt>, Invalid> {
    settings.caveat(match is_paper(settings) {
        true => "the paper's multiplier parameters, whose proof has a gap",
        false => "the hardened multiplier is uclab's own hybrid of two papers, and is unproved",
    });
    let transfers = transfers as u64;
    let costs = Costs {
        bytes_per_setup: 25_000,
        bytes_per_product: 160 * transfers,
        bytes_per_waiting_product: 95_000 + 62 * transfers,
        traffic_per_product: 150 * transfers,
        nanos_per_product: 1000 * transfers,
    };
    costs.report(settings, demand);
    settings.resolve(&Setups(demand.setups))
}
