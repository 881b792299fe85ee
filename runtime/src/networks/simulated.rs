//! A network model in virtual time.

use uclab_netsim::{Incident, LinkLimits, Nanos, Outage, Topology, Transport};

use crate::ending::Endings;
use crate::kernel::network::{Cargo, Network, Progress};
use crate::kernel::state::Kernel;
use crate::live::frame;
use crate::packet::Packet;

pub(crate) struct SimulatedNetwork(pub(crate) Box<dyn Transport<Cargo>>);

impl Network for SimulatedNetwork {
    fn begin(&mut self, kernel: &mut Kernel) {
        kernel.run.now.update(|now| self.0.prepare(now));
    }

    fn end(
        &mut self,
        kernel: &mut Kernel,
        phases: &[usize],
        own: Vec<Endings<()>>,
    ) -> Vec<Endings<()>> {
        for Incident { hosts, what, lost } in self.0.take_incidents() {
            let [from, to] = hosts.map(|host| &kernel.hosts[host].name);
            kernel.ledger.record_incident(format!("the connection from {from} to {to} {what}"));
            for cargo in lost {
                match cargo {
                    Cargo::Whole(packet) => {
                        kernel.ledger.record_arrival(&packet, packet.payload.len() as u64, false)
                    }
                    Cargo::Parked(parked) => {
                        kernel.ledger.record_arrival(&parked.packet, parked.bytes, false)
                    }
                    Cargo::Empty => {}
                }
            }
        }
        kernel.ledger.settle(phases, self.0.wire_bytes());
        own
    }

    fn carries(&self, packet: &Packet) -> bool {
        packet.is_between_parties()
    }

    /// A model with packets carries what a live run would.
    fn framing(&self, packet: &Packet) -> u64 {
        self.0.wire_bytes().map_or(0, |_| frame::head_bytes(packet) as u64)
    }

    fn send(&mut self, now: Nanos, [from, to]: [usize; 2], bytes: u64, cargo: Cargo) {
        self.0.send(now, from, to, bytes, cargo);
    }

    fn advance(&mut self, _: &Kernel, due: Option<Nanos>, fault: Option<Nanos>) -> Progress {
        let step = self.0.next_time();
        let Some(next) = step.into_iter().chain(due).min() else { return Progress::Quiet };
        match fault.filter(|&at| at <= next) {
            Some(at) => Progress::Reached(at),
            None if step == Some(next) => Progress::Step(next, self.0.step()),
            None => Progress::Reached(next),
        }
    }

    fn model(&self) -> Option<(&Topology, LinkLimits)> {
        Some((self.0.topology(), self.0.limits()))
    }

    fn lose_packets(&mut self, outage: Outage) -> bool {
        self.0.lose_packets(outage)
    }

    fn packets_lost_to(&self, outage: usize) -> u64 {
        self.0.packets_lost_to(outage)
    }
}
