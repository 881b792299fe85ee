use uclab_runtime::PartyId;
use uclab_runtime::adversary::{ABORT_NOTICE, Adversary, Packet, Port};
use uclab_runtime::registry::Target;

/// An attack: the first corrupt server passes off the first honest one's commitments and openings
/// as its own.
pub struct Copycat {
    copycat: PartyId,
    victim: PartyId,
    phase: &'static str,
}

impl Copycat {
    /// The attack on the phases called `phase`. In any but `keygen`, it is among the signers.
    pub fn build(target: &Target, phase: &'static str) -> Result<Box<dyn Adversary>, String> {
        target.needs("realize.commit", "hash")?;
        target.needs("realize.broadcast", "echo")?;
        let mut members = PartyId::servers(target.settings.integer("params.n"));
        if let Some(signers) =
            target.settings.integers("params.signers").filter(|_| phase != "keygen")
        {
            members.retain(|server| signers.contains(&server.code()));
        }
        let first = |is_corrupt| {
            members.iter().copied().find(|member| target.corrupt.contains(member) == is_corrupt)
        };
        let copycat =
            first(true).ok_or(format!("corrupt a server that takes part in `{phase}`"))?;
        let victim = first(false).ok_or(format!("leave a server honest in `{phase}`"))?;
        Ok(Box::new(Self { copycat, victim, phase }))
    }

    fn is_one_of(&self, packet: &Packet, names: &[&str]) -> bool {
        packet.path().split('/').next() == Some(self.phase) && names.contains(&packet.header().name)
    }
}

const COPIED: &[&str] = &["broadcast", "echo", "opening"];

impl Adversary for Copycat {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        // Its own code sees a view that differs from its echo's, and would give the game away.
        let is_withheld =
            self.is_one_of(&packet, COPIED) || self.is_one_of(&packet, &[ABORT_NOTICE]);
        if packet.header().from != self.copycat || !is_withheld {
            port.send(packet);
        }
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        let header = packet.header();
        if (header.from, header.to) == (self.victim, self.copycat) && self.is_one_of(packet, COPIED)
        {
            for &to in packet.members().iter().filter(|&&member| member != self.copycat) {
                port.send(packet.clone().readdressed(self.copycat, to));
            }
        }
    }
}
