//! A packet's way: through the adversary if its sender is corrupt, over the network if it goes
//! from party to party, and into a mailbox.

use super::{Activity, Event, log_scope, nanos};
use crate::adversary::Packet;
use crate::codec::MAX_MESSAGE_BYTES;
use crate::live::frame;
use crate::{Ctx, PartyId};

impl Activity<'_, '_, '_> {
    fn is_corrupt(&self, party: PartyId) -> bool {
        self.kernel.world.corrupt.contains(&party)
    }

    pub(super) fn send(&mut self, packet: Packet) {
        let world = &self.kernel.world;
        let Packet { from, name, .. } = packet;
        if !from.is_trusted() && packet.abort.is_none() && !self.kernel.spec.declares(name) {
            return world.bug(format_args!("party {from} sent the undeclared message {name}"));
        }
        if packet.payload.len() > MAX_MESSAGE_BYTES {
            let from = self.kernel.name(from);
            return world.bug(format_args!("{from} sent a {name} above the size limit"));
        }
        if !self.is_corrupt(from) {
            self.transmit(packet);
        } else if world.attack.borrow().is_some() {
            world.with_attack(|attack, port| attack.intercept(port, packet));
        } else {
            self.apply_rules(packet);
        }
    }

    /// Passes on what the attack has sent through its port.
    pub(super) fn forward_attack_mail(&mut self) {
        let mail = std::mem::take(&mut self.kernel.world.port.borrow_mut().outbox);
        for (delay, packet) in mail {
            if !self.is_corrupt(packet.from) {
                let from = self.kernel.name(packet.from);
                self.kernel.world.bug(format_args!("the attack sent in the name of honest {from}"));
            } else if delay == 0 {
                self.apply_rules(packet);
            } else {
                self.schedule(
                    self.now().saturating_add(delay),
                    packet.from,
                    Event::Forward(packet),
                );
            }
        }
    }

    pub(super) fn apply_rules(&mut self, mut packet: Packet) {
        let Some(sender) = self.kernel.host(packet.from).filter(|h| !h.crashed.get()).cloned()
        else {
            return;
        };
        let _log = log_scope(self.now(), &sender.name);
        let receiver = self.kernel.name(packet.to);
        let phase = self.kernel.ledger.name(&packet.session);
        let fate = self.kernel.rules.apply(&mut packet, &receiver, phase, self.kernel.spec);
        if fate.crash {
            sender.crashed.set(true);
        }
        for _ in 0..fate.copies {
            if fate.delay == 0 {
                self.transmit(packet.clone());
            } else {
                let at = self.now().saturating_add(fate.delay);
                self.schedule(at, packet.from, Event::Transmit(packet.clone()));
            }
        }
    }

    pub(super) fn transmit(&mut self, mut packet: Packet) {
        if self.floor.as_mut().is_some_and(|floor| !floor.lets_out(&packet)) {
            return;
        }
        let [from_corrupt, to_corrupt] =
            [packet.from, packet.to].map(|party| self.is_corrupt(party));
        if let Some(hooks) =
            self.kernel.world.hooks.borrow().as_ref().filter(|_| !(from_corrupt && to_corrupt))
        {
            packet = hooks.borrow_mut().packet(packet);
        }
        let (now, index) = (self.now(), &self.kernel.host_index);
        let (from, to) = (index[&packet.from], index.get(&packet.to).copied());
        let Some(to) = to else {
            return self.kernel.hosts[from]
                .bug(format_args!("sent to unknown party {}", packet.to));
        };
        let bytes = packet.payload.len() as u64;
        {
            let _log = log_scope(now, &self.kernel.hosts[from].name);
            let (to, session) = (&self.kernel.hosts[to].name, &packet.session.path);
            tracing::debug!(name = packet.name, to, bytes, session, "send");
        }
        let on_network = !packet.from.is_trusted() && !packet.to.is_trusted() && from != to;
        self.kernel.ledger.record_packet(&packet, on_network);
        if let Some(recorder) = &mut self.kernel.recorder {
            let delay =
                if on_network { self.kernel.network.topology().one_way(from, to) } else { 0 };
            recorder.depart(&mut packet, [from, to], now, delay);
        }
        if on_network || from_corrupt || to_corrupt {
            let names = [from, to].map(|host| self.kernel.hosts[host].name.as_str());
            self.kernel.ledger.record_shape(&packet, names);
        }
        if self.kernel.eavesdropping && on_network && !from_corrupt && !to_corrupt {
            self.kernel.world.with_attack(|attack, port| attack.receive(port, &packet));
        }
        if let Some(member) = self.kernel.world.member().filter(|_| from != to) {
            // The rest has left already, straight from its sender's code.
            if from_corrupt || packet.abort.is_some() {
                member.send(&packet);
            }
            return;
        }
        if !on_network {
            return self.arrive(packet);
        }
        let has_packets = self.kernel.network.wire_bytes().is_some();
        let bytes = bytes + if has_packets { frame::head(&packet).len() as u64 } else { 0 };
        if self.kernel.rushing && to_corrupt {
            self.kernel.network.send(now, from, to, bytes, None);
            self.deliver(packet);
        } else {
            if let Some(floor) = &mut self.floor {
                floor.keep_payload(&mut packet);
            }
            self.kernel.network.send(now, from, to, bytes, Some(packet));
        }
    }

    /// The adversary may hold up what goes to an honest party, but not reorder its link.
    pub(super) fn arrive(&mut self, packet: Packet) {
        let link = (packet.from, packet.to);
        let has_attack = self.kernel.world.attack.borrow().is_some();
        if !has_attack || self.is_corrupt(link.0) || self.is_corrupt(link.1) || link.1.is_trusted()
        {
            return self.deliver(packet);
        }
        let header = packet.header();
        let delay = self.kernel.world.with_attack(|attack, port| attack.delay(port, &header));
        let wanted = self.now().saturating_add(delay.map_or(0, nanos));
        let held = self.held_until.get(&link).copied().filter(|&until| until >= self.now());
        if held.is_none() && wanted == self.now() {
            return self.deliver(packet);
        }
        let release = wanted.max(held.unwrap_or(0));
        self.held_until.insert(link, release);
        self.schedule(release, link.1, Event::Release(packet));
    }

    pub(super) fn deliver(&mut self, packet: Packet) {
        if self.floor.as_mut().is_some_and(|floor| !floor.lets_in(&packet)) {
            return;
        }
        let host = self.kernel.hosts[self.kernel.host_index[&packet.to]].clone();
        {
            let _log = log_scope(self.now(), &host.name);
            let session = &packet.session.path;
            tracing::trace!(
                name = packet.name,
                from = self.kernel.name(packet.from),
                session,
                "mail"
            );
        }
        let now = self.now();
        self.record(|recorder| recorder.arrive(&packet, now));
        if host.corrupt {
            host.world.with_attack(|attack, port| attack.receive(port, &packet));
            if let Some(twin) = self.twins.get(&host.id) {
                twin.mailbox.borrow_mut().deliver(packet.clone());
            }
        }
        // A session's first call starts the functionality's instance for it.
        if host.id.is_trusted()
            && packet.abort.is_none()
            && self.instances.insert((host.id, packet.session.job, packet.session.key()))
        {
            let ctx = Ctx::root(host.clone(), packet.session.clone());
            let instance = self.kernel.functionalities[&host.id](ctx);
            self.spawn(self.now(), host.clone(), packet.session.clone(), instance);
        }
        host.mailbox.borrow_mut().deliver(packet);
    }
}
