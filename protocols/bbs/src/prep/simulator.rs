//! The simulator of Appendix J, for Construction 2 over the ideal F_KG and F_Setup.

use std::collections::BTreeMap;

use blstrs::G2Projective;
use uclab_blocks::keygen::hosted::ProgrammedKey;
use uclab_primitives::pcg::{OneThread, Params};
use uclab_runtime::adversary::{Decision, Packet};
use uclab_runtime::registry::Layer;
use uclab_runtime::uc::{Endings, Failure, Hooks, Simulator, World};
use uclab_runtime::{Env, PartyId};

use super::expansion::{Expanded, PcgSeeds};
use super::seeds::ServerSeeds;
use super::worlds::{Input, Output, RealWorld, TrustedPrep};
use crate::KeyShare;
use crate::setup::ideal::SetupCall;
use crate::setup::{Config, SetupOutput};

pub(super) const LAYER: Layer = Layer::new(
    "prep",
    "PCG preprocessing against F_Prep, with the simulator of Appendix J",
    &[("realize.prep", "pcg"), ("realize.keygen", "ideal"), ("realize.setup", "ideal")],
);

/// Shows F_Prep's key, and notes what the corrupt parties give to and get from the hosted F_Setup.
struct Dealer {
    config: Config,
    key: ProgrammedKey<G2Projective>,
    corrupt: Vec<PartyId>,
    seeds: BTreeMap<PartyId, ServerSeeds>,
}

impl Hooks for Dealer {
    fn packet(&mut self, packet: Packet) -> Packet {
        let (header, session) = (packet.header(), *packet.session_id());
        if let Some(seeds) = self.seeds.get_mut(&header.to) {
            seeds.output.pairs.extend(packet.read());
        }
        self.key.packet(packet).edit(|call: &mut SetupCall| {
            if let Some(number) =
                header.from.number().filter(|_| self.corrupt.contains(&header.from))
            {
                self.key.translate(&mut call.key.public_shares);
                let mut key = KeyShare::whole(call.key.secret.0);
                key.number = number;
                let seeds = ServerSeeds {
                    config: self.config,
                    key,
                    session,
                    rho: call.rho.clone(),
                    output: SetupOutput::new(Vec::new()),
                };
                self.seeds.entry(header.from).or_insert(seeds);
            }
        })
    }

    fn decide(&mut self, decision: &mut Decision) {
        self.key.decide(decision);
    }
}

pub(super) struct PcgSimulator {
    pub(super) hosted: RealWorld,
    pub(super) config: Config,
    pub(super) params: Params,
}

impl Simulator<TrustedPrep> for PcgSimulator {
    fn simulate(
        &mut self,
        env: &mut Env,
        (input, f): (Input, TrustedPrep),
    ) -> Result<Endings<Output>, Failure> {
        if let Input::Tuple(..) = input {
            return self.hosted.activate(env, &input);
        }
        let (config, corrupt) = (self.config, env.corrupt());
        let key = ProgrammedKey::new(f.public_key(), &corrupt);
        let dealer = env.host(Dealer { config, key, corrupt, seeds: BTreeMap::new() });
        let endings = self.hosted.activate(env, &input)?;
        // Step 3: a corrupt party's tuples are what the protocol makes of its seeds.
        let mut expanded = BTreeMap::<PartyId, Expanded>::new();
        let dealt = std::mem::take(&mut dealer.borrow_mut().seeds);
        for (party, seeds) in dealt.into_iter().filter(|_| self.hosted.is_set_up()) {
            let tuples = PcgSeeds { params: self.params, seeds }.expand_on(&OneThread, || {});
            expanded.insert(party, tuples.ok_or(Failure("F_Setup's seeds do not decode"))?);
        }
        let delivered = endings.iter().map(|(&party, ending)| (party, ending.view(|_| ())));
        f.ok(
            Box::new(move |index, signers, party| expanded[&party].at(index, signers)),
            delivered.collect(),
        );
        Ok(endings)
    }
}
