//! The kernel's seam to whatever carries its messages and lets its time pass.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use uclab_netsim::{LinkLimits, Nanos, Outage, Topology};

use crate::abort::{Abort, Bug};
use crate::ending::Endings;
use crate::kernel::state::Kernel;
use crate::packet::Packet;
use crate::party::PartyId;
use crate::report::trace::TracePart;

/// What travels for a packet.
pub enum Cargo {
    /// The packet itself.
    Whole(Packet),
    /// The packet without its large payload, which waits in its job. So the backlog of an
    /// overloaded link holds no bytes of jobs that are over.
    Parked(Box<ParkedPacket>),
    /// Nothing, since a rushing adversary has the packet already. It only takes up bandwidth.
    Empty,
}

/// A packet whose payload stays behind.
pub struct ParkedPacket {
    pub(crate) packet: Packet,
    pub(crate) bytes: u64,
}

/// What has ended a wait for the network.
pub(crate) enum Progress {
    /// The network has taken a step at this time, in which something may have arrived.
    Step(Nanos, Option<Cargo>),
    /// The time has come that the kernel was waiting for.
    Reached(Nanos),
    /// See [`Notice::Word`](crate::kernel::scheduler::Notice::Word).
    Word { at: Nanos, from: Option<PartyId>, word: Vec<u8> },
    /// Nothing is under way, and nothing is due.
    Quiet,
    /// The unfinished tasks are given up with this abort.
    GivenUp { abort: Abort, has_run: bool },
}

/// What has a run's trace so far.
pub(crate) trait TraceStore {
    /// Takes all that this process has seen. `None` if that is too much.
    fn take_part(&mut self) -> Option<TracePart>;

    /// Adds what other processes have seen in the same stretch of time. Returns the hosts and phases of
    /// the new slices, each with its position, in the order of their ends.
    fn add_parts(&mut self, parts: Option<Vec<TracePart>>) -> Vec<[usize; 3]>;
}

/// A simulated network, or one process's view of a real one.
pub(crate) trait Network {
    /// Readies it for the next jobs, and moves the kernel's time to when they can start.
    fn begin(&mut self, kernel: &mut Kernel);

    /// Closes the books on `phases`. Given how the parties of this process ended them, it returns
    /// how all did.
    fn end(
        &mut self,
        kernel: &mut Kernel,
        phases: &[usize],
        own: Vec<Endings<()>>,
    ) -> Vec<Endings<()>>;

    /// Whether it carries `packet`. Any other reaches its receiver at once.
    fn carries(&self, packet: &Packet) -> bool;

    /// How many bytes it sends in front of the payload of `packet`.
    fn framing(&self, _packet: &Packet) -> u64 {
        0
    }

    /// Starts a transfer of so many `bytes` between two `hosts`.
    fn send(&mut self, now: Nanos, hosts: [usize; 2], bytes: u64, cargo: Cargo);

    /// Lets time pass until its own next step, or until the kernel's next event is `due`. It stops
    /// at `fault` too, but does not wait for that if there is nothing else to wait for.
    fn advance(&mut self, kernel: &Kernel, due: Option<Nanos>, fault: Option<Nanos>) -> Progress;

    /// The sites and limits of its links, if those are the scenario's.
    fn model(&self) -> Option<(&Topology, LinkLimits)> {
        None
    }

    /// See [`Transport::lose_packets`](uclab_netsim::Transport::lose_packets).
    fn lose_packets(&mut self, _outage: Outage) -> bool {
        false
    }

    /// See [`Transport::packets_lost_to`](uclab_netsim::Transport::packets_lost_to).
    fn packets_lost_to(&self, _outage: usize) -> u64 {
        0
    }

    /// Whether the code of `party` runs in this process now.
    fn runs(&self, _party: PartyId) -> bool {
        true
    }

    /// The party of this process, if it is that of one party alone.
    fn own_party(&self) -> Option<PartyId> {
        None
    }

    /// Whether the code of all parties runs in this process.
    fn runs_all(&self) -> bool {
        true
    }

    /// Whether this process drives and judges the run. Any other follows the one that does.
    fn leads(&self) -> bool {
        true
    }

    /// For a process that follows: the jobs from now until the next [end](Self::end) are started by
    /// words from the one that leads.
    fn follow(&mut self) {}

    /// Sends those of `parties` that are in another process the `word` that is made for each. The
    /// process of the functionalities, if there is one, gets that for `None`.
    fn instruct(&mut self, _parties: &[PartyId], _word: &dyn Fn(Option<PartyId>) -> Vec<u8>) {}

    /// How much later a driver hears of a party's end, had it not started the job ahead of time.
    fn lag(&self) -> Nanos {
        0
    }

    /// A step of all processes, in which each that follows gets the `word` that the one that leads
    /// makes for it. `None` in that one, and in a run that was given up.
    fn dictate(
        &mut self,
        _kernel: &mut Kernel,
        _word: &dyn Fn(Option<PartyId>) -> Vec<u8>,
    ) -> Option<Vec<u8>> {
        None
    }

    /// Makes it bring the traces of all processes together in `recorder`, whenever it closes the books.
    fn share_trace(&mut self, _recorder: Rc<RefCell<dyn TraceStore>>) {}

    /// What sets this run's sessions apart from every other's, if the seed does not.
    fn nonce(&self) -> Option<[u8; 32]> {
        None
    }

    /// Why the run was given up, if it was.
    fn halted(&self) -> Option<String> {
        None
    }

    /// What has made the run void in another process, if anything has.
    fn remote_bug(&self) -> Option<Bug> {
        None
    }

    /// Every party's `own` bytes: at the coordinator, and if `publicly` in all processes.
    fn share(
        &mut self,
        _kernel: &mut Kernel,
        _own: Option<Vec<u8>>,
        _publicly: bool,
    ) -> BTreeMap<PartyId, Vec<u8>> {
        BTreeMap::new()
    }
}
