//! The simulator runs the honest servers on key shares of its own. It opens their commitments to
//! points that fit their real public shares, and extracts the corrupt servers' noise. A corrupt
//! server's shares are then what is missing from the products.

use std::collections::BTreeMap;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_blocks::commit::hosted as f_com;
use uclab_blocks::ot::hosted_choices;
use uclab_primitives::pcg::{Challenge, Expander, OneThread, Params};
use uclab_runtime::adversary::{Decision, Packet};
use uclab_runtime::uc::{Endings, Failure, Hooks, Simulator, World};
use uclab_runtime::{Bytes, Env, PartyId, codec};

use super::correlations::{Correlations, Keys, RealWorld, key_vector, products};
use super::extraction::{Choices, Pair};
use super::functionality::TrustedSetup;
use crate::setup::distributed::pairs::Factors;
use crate::setup::distributed::toss::{self, TOSS, Toss};

struct Tap {
    pcg: Params,
    corrupt: Vec<PartyId>,
    /// Per honest server, its real public share less the simulator's, as the VOLE has them.
    differences: BTreeMap<PartyId, G2Projective>,
    factors: BTreeMap<PartyId, Factors>,
    choices: Choices,
    tosses: BTreeMap<PartyId, Toss>,
    /// What the tosses so far give.
    coins: [u8; 32],
}

impl Tap {
    /// Moves the scalar's point by `difference`, and the mask's so that step 5 still holds.
    fn fitted(&self, mut toss: Toss, difference: G2Projective) -> Bytes {
        let [of_scalar, of_mask] = Challenge::new(self.pcg, &self.coins).scalar_weights();
        toss.scalar.0 += difference;
        toss.mask.0 -= difference * (of_scalar * of_mask.invert().unwrap_or(Scalar::ZERO));
        Bytes(codec::encode(&toss))
    }
}

impl Hooks for Tap {
    fn packet(&mut self, packet: Packet) -> Packet {
        let below_setup = packet.path().splitn(3, '/').nth(2).unwrap_or_default().to_owned();
        if let Some(choices) = hosted_choices(&packet) {
            self.choices.entry(below_setup).or_insert(choices);
            return packet;
        }
        if below_setup != TOSS {
            return packet;
        }
        if let Some(toss) = f_com::committed_value(&packet).and_then(|value| codec::decode(&value))
        {
            self.tosses.entry(packet.header().from).or_insert(toss);
            self.coins = toss::coins(packet.session_id(), self.tosses.values());
        }
        if !self.corrupt.contains(&packet.header().to) {
            return packet;
        }
        // No honest server opens before all have committed, so by then the coins are final.
        self.differences.iter().fold(packet, |packet, (&honest, &difference)| {
            match self.tosses.get(&honest) {
                Some(&toss) => f_com::equivocate(packet, honest, &self.fitted(toss, difference)),
                None => packet,
            }
        })
    }

    fn decide(&mut self, decision: &mut Decision) {
        let party = decision.party();
        self.factors.extend(decision.value::<Factors>().map(|factors| (party, factors.clone())));
    }
}

pub(super) struct SetupSimulator(pub(super) RealWorld);

impl SetupSimulator {
    /// Gives the honest servers among `keys` shares of the simulator's own, and public shares to match.
    fn replace_keys(&self, env: &Env, keys: &mut Keys) -> BTreeMap<PartyId, G2Projective> {
        let (mut rng, mut differences) = (env.rng("the simulator's keys"), BTreeMap::new());
        let mut honest =
            Vec::from_iter(keys.iter_mut().filter(|(server, _)| !env.is_corrupt(**server)));
        let mut view = honest.first().map(|(_, key)| key.public_shares.clone()).unwrap_or_default();
        for (server, key) in &mut honest {
            *key.secret = Scalar::random(&mut rng);
            let own = G2Projective::generator() * *key.secret;
            let real = std::mem::replace(&mut view[usize::from(key.number) - 1], own);
            differences.insert(
                **server,
                (real - own) * self.0.config.vole_scalar(key.number, &Scalar::ONE),
            );
        }
        honest.iter_mut().for_each(|(_, key)| key.public_shares.clone_from(&view));
        differences
    }

    /// The vectors of `corrupt`, and its shares with each of the `honest` servers that have an output.
    fn extract(
        &self,
        tap: &Tap,
        keys: &Keys,
        corrupt: PartyId,
        honest: &[(PartyId, &Correlations)],
    ) -> Option<Correlations> {
        let (RealWorld { config, pcg, .. }, &(first, _)) = (&self.0, honest.first()?);
        let honest_a = &tap.factors.get(&first)?.a;
        let pair = Pair { pcg, choices: &tap.choices, honest: first, honest_a, corrupt };
        let expander = Expander::new(*pcg, &tap.coins, &OneThread);
        let vectors =
            products(config).iter().map(|&product| Some(expander.vector(&pair.noise(product)?)));
        let mut right: Vec<_> = vectors.collect::<Option<_>>()?;
        let a = std::mem::replace(&mut right[0], key_vector(config, &keys[&corrupt], pcg.batch()));
        let mut own = Correlations { a, right, shares: BTreeMap::new() };
        for (server, hosted) in honest {
            own.shares.insert(*server, hosted.complement(&own, corrupt));
        }
        Some(own)
    }
}

impl Simulator<TrustedSetup> for SetupSimulator {
    fn simulate(
        &mut self,
        env: &mut Env,
        (mut keys, f): (Keys, TrustedSetup),
    ) -> Result<Endings<Correlations>, Failure> {
        let tap = Tap {
            pcg: self.0.pcg,
            corrupt: env.corrupt(),
            differences: self.replace_keys(env, &mut keys),
            factors: BTreeMap::new(),
            choices: Choices::new(),
            tosses: BTreeMap::new(),
            coins: [0; 32],
        };
        let tap = env.host(tap);
        let endings = self.0.activate(env, &keys)?;
        let honest = endings.iter().filter(|(server, _)| !env.is_corrupt(**server));
        let honest =
            Vec::from_iter(honest.filter_map(|(&server, own)| Some((server, own.output()?))));
        let mut extracted = BTreeMap::new();
        for corrupt in keys.keys().filter(|&&server| env.is_corrupt(server) && !honest.is_empty()) {
            let own = self.extract(&tap.borrow(), &keys, *corrupt, &honest);
            extracted
                .insert(*corrupt, own.ok_or(Failure("an honest server has shares of no noise"))?);
        }
        let kinds = endings.iter().map(|(&party, ending)| (party, ending.view(|_| ())));
        f.deliver(extracted, kinds.collect());
        Ok(endings)
    }
}
