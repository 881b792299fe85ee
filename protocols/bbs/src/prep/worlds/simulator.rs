//! The simulator of Appendix J.

use std::collections::BTreeMap;

use blstrs::G2Projective;
use uclab_blocks::keygen::hosted::ProgrammedKey;
use uclab_primitives::pcg::OneThread;
use uclab_runtime::adversary::{Decision, Packet};
use uclab_runtime::uc::{Ending, Endings, Failure, Hooks, Simulator, World};
use uclab_runtime::{Env, PartyId};

use super::functionality::FPrep;
use super::{Input, Output, RealWorld};
use crate::KeyShare;
use crate::prep::Config;
use crate::prep::pcg::{Expanded, PcgSeeds};
use crate::setup::ideal::SetupCall;

/// Shows F_Prep's key, and notes what the corrupt parties give to and get from the hosted F_Setup.
struct Dealer {
    config: Config,
    key: ProgrammedKey<G2Projective>,
    corrupt: Vec<PartyId>,
    seeds: BTreeMap<PartyId, PcgSeeds>,
}

impl Hooks for Dealer {
    fn packet(&mut self, packet: Packet) -> Packet {
        let (header, session) = (packet.header(), *packet.session_id());
        if let Some(seeds) = self.seeds.get_mut(&header.to) {
            seeds.pairs.extend(packet.read());
        }
        self.key.packet(packet).edit(|call: &mut SetupCall| {
            if let Some(number) =
                header.from.number().filter(|_| self.corrupt.contains(&header.from))
            {
                self.key.translate(&mut call.key.public_shares);
                let mut key = KeyShare::whole(call.key.secret.0);
                key.number = number;
                let seeds = PcgSeeds {
                    config: self.config,
                    key,
                    session,
                    rho: call.rho.clone(),
                    pairs: Vec::new(),
                };
                self.seeds.entry(header.from).or_insert(seeds);
            }
        })
    }

    fn decide(&mut self, decision: &mut Decision) {
        self.key.decide(decision);
    }
}

pub(super) struct PrepSimulator<'a>(pub(super) RealWorld<'a>);

impl Simulator<FPrep> for PrepSimulator<'_> {
    fn simulate(
        &mut self,
        env: &mut Env,
        (input, f): (Input, FPrep),
    ) -> Result<Endings<Output>, Failure> {
        if let Input::Tuple(..) = input {
            return self.0.activate(env, &input);
        }
        let (config, corrupt) = (self.0.worlds.config, env.corrupt());
        let key = ProgrammedKey::new(f.public_key(), &corrupt);
        let dealer = env.host(Dealer { config, key, corrupt, seeds: BTreeMap::new() });
        let endings = self.0.activate(env, &input)?;
        // Step 3: a corrupt party's tuples are what the protocol makes of its seeds.
        let seeds = &dealer.borrow().seeds;
        let dealt = seeds.iter().filter(|_| self.0.stocks.is_some());
        let expanded: BTreeMap<PartyId, Expanded> =
            dealt.map(|(&party, seeds)| (party, seeds.expand_on(&OneThread, || {}))).collect();
        let delivered =
            endings.iter().map(|(&party, e)| (party, e.clone().and_then(|_| Ending::Output(()))));
        f.ok(
            Box::new(move |index, signers, party| expanded[&party].at(index as u64, signers)),
            delivered.collect(),
        );
        Ok(endings)
    }
}
