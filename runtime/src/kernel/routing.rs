//! A packet's way: through the adversary if its sender is corrupt, past the faults, over the network
//! if it goes from party to party, and into a mailbox.

use std::rc::Rc;

use uclab_netsim::Nanos;

use crate::adversary::rules::Occasion;
use crate::codec::encoding::MAX_MESSAGE_BYTES;
use crate::ctx::context::Ctx;
use crate::fault::{Fault, FaultKind};
use crate::host::machine::Host;
use crate::kernel::events::Event;
use crate::kernel::network::{Cargo, ParkedPacket};
use crate::kernel::scheduler::{Due, Notice, Scheduler};
use crate::kernel::state::log_scope;
use crate::kernel::tasks::Duty;
use crate::packet::Packet;
use crate::party::PartyId;
use crate::time::nanos;

impl Scheduler<'_, '_, '_> {
    fn is_corrupt(&self, party: PartyId) -> bool {
        self.kernel.run.is_corrupt(party)
    }

    /// The task that ran last sends `packet` at the time `at` of its host's clock.
    pub(super) fn post(&mut self, at: Nanos, mut packet: Packet) {
        let kernel = &mut *self.kernel;
        if !kernel.readers.is_empty()
            && !packet.from_twin
            && let Some(&to) = kernel.host_index.get(&packet.to)
        {
            packet.serial = kernel.next_serial();
            kernel.emit(&Event::Posted {
                packet: &packet,
                hosts: [kernel.host_index[&packet.from], to],
                at,
                is_from_corrupt: kernel.threat.ever_corrupt.contains(&packet.from),
            });
        }
        self.involve(packet.from, &packet);
        self.schedule(at, packet.from, Due::Send(packet));
    }

    fn involve(&mut self, party: PartyId, packet: &Packet) {
        if !self.kernel.run.faults.is_empty()
            && let Some(job) = self.agenda.jobs.get_mut(&packet.session.job)
        {
            job.involved.insert(party);
        }
    }

    pub(super) fn send(&mut self, packet: Packet) {
        let run = &self.kernel.run;
        let Packet { from, name, .. } = packet;
        if !from.is_trusted() && packet.abort.is_none() && !self.kernel.spec.declares(name) {
            return run.bug(format_args!("party {from} sent the undeclared message {name}"));
        }
        if packet.payload.len() > MAX_MESSAGE_BYTES {
            let from = self.kernel.name(from);
            return run.bug(format_args!("{from} sent a {name} above the size limit"));
        }
        if !self.is_corrupt(from) {
            // The second copy of a party that the adversary has left says nothing more.
            if !packet.from_twin {
                self.transmit(packet);
            }
        } else if self.kernel.threat.attack.is_some() {
            self.kernel.with_attack(|attack, port| attack.intercept(port, packet));
        } else {
            self.apply_rules(packet);
        }
    }

    /// Passes on what the attack has sent through its port.
    pub(super) fn forward_attack_mail(&mut self) {
        let Some(attack) = &self.kernel.threat.attack else { return };
        let mail = std::mem::take(&mut attack.port.borrow_mut().outbox);
        for (delay, packet) in mail {
            if !self.kernel.threat.ever_corrupt.contains(&packet.from) {
                let from = self.kernel.name(packet.from);
                self.kernel.run.bug(format_args!("the attack sent in the name of honest {from}"));
            } else if delay == 0 {
                self.apply_rules(packet);
            } else {
                self.schedule(self.now().saturating_add(delay), packet.from, Due::Forward(packet));
            }
        }
    }

    pub(super) fn apply_rules(&mut self, mut packet: Packet) {
        let (now, kernel) = (self.kernel.now(), &mut *self.kernel);
        // The adversary cannot speak for a party that it has left.
        let may_speak = |host: &&Rc<Host>| host.corrupt.get() && !host.crashed.get();
        let Some(sender) = kernel.host(packet.from).filter(may_speak).cloned() else { return };
        let _log = log_scope(now, &sender.name);
        let message = kernel.spec.messages().iter().find(|message| message.name == packet.name);
        let occasion = Occasion {
            receiver: &kernel.name(packet.to),
            phase: kernel.ledger.label(packet.session.phase),
            in_phase: now.checked_sub(kernel.ledger.report(packet.session.phase).start_ns),
            in_run: kernel.origin.map(|origin| now - origin),
            shape: message.and_then(|message| message.shape.as_ref()),
        };
        let fate = kernel.threat.rules.apply(&mut packet, &occasion);
        if fate.crash {
            sender.crashed.set(true);
        }
        for _ in 0..fate.copies {
            if fate.delay == 0 {
                self.transmit(packet.clone());
            } else {
                self.schedule(
                    now.saturating_add(fate.delay),
                    packet.from,
                    Due::Transmit(packet.clone()),
                );
            }
        }
    }

    /// Whether no fault loses `packet` now, when it is at `party`.
    fn is_deliverable(&self, packet: &Packet, party: PartyId) -> bool {
        let loses = |Fault { kind, parties, .. }: &Fault| match kind {
            FaultKind::Down => parties.contains(&party),
            // Functionalities are on every side of a partition.
            FaultKind::Partition => {
                packet.is_between_parties()
                    && parties.contains(&packet.from) != parties.contains(&packet.to)
            }
            _ => false,
        };
        !self.kernel.run.faults.strikes(self.now(), loses)
    }

    /// Until when an outage keeps `packet` from departing, if one does.
    fn held_by_outage(&self, packet: &Packet) -> Option<Nanos> {
        let holds = |number, fault: &Fault| {
            packet.is_between_parties()
                && fault.takes_down(packet.from, packet.to)
                && !self.kernel.faults.left_to_network.contains(&number)
        };
        let (number, until) = self.kernel.run.faults.find(self.now(), holds)?;
        self.kernel.run.faults.hit(number, 1);
        Some(until)
    }

    pub(super) fn transmit(&mut self, mut packet: Packet) {
        if !packet.has_left {
            if !self.is_deliverable(&packet, packet.from) {
                return;
            }
            match self.held_by_outage(&packet) {
                Some(Nanos::MAX) => return,
                Some(until) => return self.schedule(until, packet.from, Due::Transmit(packet)),
                None => {}
            }
        }
        let corrupt = [packet.from, packet.to].map(|party| self.is_corrupt(party));
        if let Some(hooks) =
            self.kernel.run.hooks.borrow().as_ref().filter(|_| corrupt != [true; 2])
        {
            packet = hooks.borrow_mut().packet(packet);
        }
        let from = self.kernel.host_index[&packet.from];
        let Some(&to) = self.kernel.host_index.get(&packet.to) else {
            return self.kernel.hosts[from]
                .bug(format_args!("sent to unknown party {}", packet.to));
        };
        self.record_departure(&mut packet, [from, to], corrupt != [false; 2]);
        if self.kernel.threat.eavesdropping && packet.is_between_parties() && corrupt == [false; 2]
        {
            self.kernel.with_attack(|attack, port| attack.receive(port, &packet));
        }
        if !self.network.carries(&packet) {
            return self.arrive(packet);
        }
        let (now, bytes) =
            (self.now(), self.network.framing(&packet) + packet.payload.len() as u64);
        if self.kernel.threat.rushing && corrupt[1] {
            self.network.send(now, [from, to], bytes, Cargo::Empty);
            self.deliver(packet);
        } else if self.network.runs_all() {
            self.network.send(
                now,
                [from, to],
                bytes,
                crate::kernel::jobs::park(&mut self.agenda.jobs, packet),
            );
        } else {
            self.network.send(now, [from, to], bytes, Cargo::Whole(packet));
        }
    }

    fn record_departure(&mut self, packet: &mut Packet, hosts: [usize; 2], has_corrupt_end: bool) {
        let (at, kernel) = (self.kernel.now(), &mut *self.kernel);
        let names = hosts.map(|host| kernel.hosts[host].name.as_str());
        if tracing::enabled!(tracing::Level::DEBUG) {
            let _log = log_scope(at, names[0]);
            let (bytes, session) = (packet.payload.len(), &packet.session.path);
            tracing::debug!(name = packet.name, to = names[1], bytes, session, "send");
        }
        kernel.ledger.record_departure(packet);
        if packet.is_between_parties() || has_corrupt_end {
            kernel.ledger.record_shape(packet, names);
        }
        let posted_as = std::mem::replace(&mut packet.serial, kernel.next_serial());
        if !kernel.readers.is_empty() {
            let model = self.network.model().filter(|_| packet.is_between_parties());
            let propagation = model.map_or(0, |(topology, _)| topology.one_way(hosts[0], hosts[1]));
            kernel.emit(&Event::Departed {
                packet,
                posted_as,
                hosts,
                at,
                propagation,
                spec: kernel.spec,
            });
        }
    }

    /// `cargo` has come off the network.
    pub(super) fn unload(&mut self, cargo: Cargo) {
        match cargo {
            Cargo::Whole(mut packet) => {
                // One from another process is new to this kernel.
                if packet.serial == 0 {
                    packet.serial = self.kernel.next_serial();
                }
                self.arrive(packet);
            }
            Cargo::Parked(parked) => {
                let ParkedPacket { packet, bytes } = *parked;
                match self.agenda.jobs.get_mut(&packet.session.job) {
                    Some(job) => {
                        job.unpark(packet).into_iter().for_each(|packet| self.arrive(packet))
                    }
                    None => self.record_arrival(&packet, bytes, true),
                }
            }
            Cargo::Empty => {}
        }
    }

    /// The adversary may hold up what goes to an honest party, but not reorder its link.
    fn arrive(&mut self, packet: Packet) {
        let link = (packet.from, packet.to);
        let has_attack = self.kernel.threat.attack.is_some();
        if !has_attack || self.is_corrupt(link.0) || self.is_corrupt(link.1) || link.1.is_trusted()
        {
            return self.deliver(packet);
        }
        let header = packet.header();
        let delay = self.kernel.with_attack(|attack, port| attack.delay(port, &header));
        let wanted = self.now().saturating_add(delay.map_or(0, nanos));
        let held = self.agenda.held_until.get(&link).copied().filter(|&until| until >= self.now());
        if held.is_none() && wanted == self.now() {
            return self.deliver(packet);
        }
        let release = wanted.max(held.unwrap_or(0));
        self.agenda.held_until.insert(link, release);
        self.schedule(release, link.1, Due::Release(packet));
    }

    fn record_arrival(&mut self, packet: &Packet, bytes: u64, is_delivered: bool) {
        self.kernel.ledger.record_arrival(packet, bytes, is_delivered);
        if is_delivered && !self.kernel.readers.is_empty() {
            let hosts = [packet.from, packet.to].map(|party| self.kernel.host_index[&party]);
            self.kernel.emit(&Event::Arrived { packet, hosts, at: self.now() });
        }
    }

    pub(super) fn deliver(&mut self, packet: Packet) {
        // Mail for a job that is over arrives unread, so no fault makes a difference to it.
        let is_open = self.agenda.jobs.contains_key(&packet.session.job);
        let is_delivered = !is_open || self.is_deliverable(&packet, packet.to);
        self.record_arrival(&packet, packet.payload.len() as u64, is_delivered);
        if !is_open || !is_delivered {
            return;
        }
        self.involve(packet.to, &packet);
        let host = self.kernel.hosts[self.kernel.host_index[&packet.to]].clone();
        if tracing::enabled!(tracing::Level::TRACE) {
            let _log = log_scope(self.now(), &host.name);
            let (from, session) = (self.kernel.name(packet.from), &packet.session.path);
            tracing::trace!(name = packet.name, from, session, "mail");
        }
        if host.corrupt.get() {
            self.kernel.with_attack(|attack, port| attack.receive(port, &packet));
        }
        let Some(job) = self.agenda.jobs.get_mut(&packet.session.job) else { return };
        if let Some(twin) = self.agenda.twins.get(&host.id) {
            job.with_mailbox(twin, |mailbox| mailbox.deliver(packet.clone()));
        }
        // A session's first call starts the functionality's instance for it.
        let is_first_call = host.id.is_trusted()
            && packet.abort.is_none()
            && job.instances.insert((host.id, packet.session.key()));
        let (cause, session) = (Some(packet.serial), is_first_call.then(|| packet.session.clone()));
        job.with_mailbox(&host, |mailbox| mailbox.deliver(packet));
        if job.announces_mail && host.id.client_position().is_some() {
            let notice = Notice::Mail(job.root.job);
            self.schedule_notice(self.now(), Due::Notice(Box::new(notice)));
        }
        if let Some(session) = session {
            let instance =
                self.kernel.functionalities[&host.id](Ctx::root(host.clone(), session.clone()));
            self.spawn(self.now(), host, session, Duty::Extra, instance, cause);
        }
        self.schedule_woken(cause);
    }
}
