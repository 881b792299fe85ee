//! What scenario files can say about the protocol, and the course of a run.

use uclab::runtime::registry::{
    Attack, Experiment, Finding, Invalid, Key, Layer, Protocol, Settings, Spec,
};
use uclab::runtime::uc::Comparison;
use uclab::runtime::{Env, PartyId};

use super::attack::RevealLast;
use super::comparison::Worlds;
use super::party::{Commitment, REVEAL_MATCHES, Reveal, toss};

const PARTIES: Key<u16> = Key::integer("n", 2..=100, 3).doc("Parties");
const FIXED_COIN: Finding = Finding::win("fixed-coin", "An honest party's coin is 0");

pub struct CoinToss;

impl Protocol for CoinToss {
    fn spec(&self) -> Spec {
        Spec::new(
            "coin-toss",
            "Everyone commits to a share of the coin, and then reveals it",
        )
        .key(&PARTIES)
        .phase("toss")
        .message::<Commitment>()
        .message::<Reveal>()
        .check(&REVEAL_MATCHES)
        .finding(FIXED_COIN)
        .attack(Attack::new(
            "reveal-last",
            "Cancels the others' shares",
            RevealLast::build,
        ))
        .layer(Layer::new(
            "coin",
            "The protocol against a trusted coin",
            &[],
        ))
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        let parties = PartyId::servers(settings.read(&PARTIES));
        Ok(Box::new(Run { parties }))
    }
}

/// The protocol with all of its keys read.
struct Run {
    parties: Vec<PartyId>,
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        self.parties.clone()
    }

    fn run(&self, env: &mut Env) {
        let coins = env.phase("toss", &self.parties, toss);
        // This is the referee. By chance, a coin of 64 bits is never 0.
        if coins.honest().any(|(_, coin)| *coin == 0) {
            env.confirm(FIXED_COIN);
        }
    }

    fn comparison(&self, _layer: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        Ok(Box::new(Worlds))
    }
}
