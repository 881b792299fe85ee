//! Coin tossing by commit and reveal, with its ideal functionality, a simulator and an attack.

use std::collections::BTreeMap;
use std::{cell::RefCell, process::ExitCode, rc::Rc};

use serde::{Deserialize, Serialize};
use uclab::runtime::adversary::{Adversary, Packet, Port};
use uclab::runtime::rand_core::Rng;
use uclab::runtime::registry::*;
use uclab::runtime::uc::{self, Ending, Endings, Failure, Observation, Oracle, Side, World};
use uclab::runtime::{Abort, Check, Ctx, Env, PartyId, messages};

fn main() -> ExitCode {
    uclab::main(Registry::default().with(CoinToss(Vec::new())))
}

// 1. The protocol

#[derive(Serialize, Deserialize)]
struct Commitment([u8; 32]);
#[derive(Serialize, Deserialize)]
struct Reveal {
    share: u64,
    salt: [u64; 2],
}
messages!(Commitment = "commitment", Reveal = "reveal");

const REVEAL_MATCHES: Check = Check::new("reveal-matches", "A share is the one committed to");

fn hash_input(session: &[u8; 32], from: PartyId, reveal: &Reveal) -> Vec<u8> {
    let words = [reveal.share, reveal.salt[0], reveal.salt[1], from.code()];
    [words.map(u64::to_le_bytes).as_flattened(), session].concat()
}

async fn toss(ctx: &Ctx) -> Result<u64, Abort> {
    let hash = |from, reveal: &Reveal| ctx.oracle(&hash_input(ctx.session_id(), from, reveal));
    let (others, mut rng) = (ctx.others(), ctx.rng());
    let own = Reveal { share: rng.next_u64(), salt: [rng.next_u64(), rng.next_u64()] };
    ctx.send_all(&others, &Commitment(hash(ctx.me(), &own)))?;
    let commitments = ctx.gather::<Commitment>(&others).await?;
    ctx.send_all(&others, &own)?;
    let reveals = ctx.gather::<Reveal>(&others).await?;
    for ((from, reveal), (_, commitment)) in reveals.iter().zip(&commitments) {
        ctx.check(&REVEAL_MATCHES, hash(*from, reveal) == commitment.0, *from)?;
    }
    Ok(reveals.iter().fold(own.share, |coin, (_, reveal)| coin ^ reveal.share))
}

// 2. What scenario files can say about it

#[derive(Clone)]
struct CoinToss(Vec<PartyId>);

const FIXED_COIN: Finding = Finding::win("fixed-coin", "An honest party's coin is 0");

impl Protocol for CoinToss {
    fn spec(&self) -> Spec {
        Spec::new("coin-toss", "Everyone commits to a share of the coin, and then reveals it")
            .parameter(Parameter::integer("n", 2..=100, 3, "Parties"))
            .phase("toss")
            .message::<Commitment>()
            .message::<Reveal>()
            .check(&REVEAL_MATCHES)
            .finding(FIXED_COIN)
            .attack(Attack::new("reveal-last", "Cancels the others' shares", RevealLast::build))
            .layer(Layer::new("coin", "The protocol against a trusted coin", &[]))
    }
    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        Ok(Box::new(Self(PartyId::servers(settings.integer("params.n")))))
    }
}

impl Experiment for CoinToss {
    fn parties(&self) -> Vec<PartyId> {
        self.0.clone()
    }
    fn run(&self, env: &mut Env) {
        if env.phase("toss", &self.0, toss).honest().any(|(_, coin)| *coin == 0) {
            env.confirm(FIXED_COIN);
        }
    }
    fn comparison(&self, _: &str) -> Result<Box<dyn uc::Comparison + '_>, Invalid> {
        Ok(Box::new(self.clone()))
    }
}

// 3. An attack: hold back one's own reveals until all the others' are in

#[derive(Default)]
struct RevealLast(Vec<Packet>, BTreeMap<PartyId, u64>);

impl RevealLast {
    fn build(target: &Target) -> Result<Box<dyn Adversary>, String> {
        let attack = (target.corrupt.len() == 1).then(|| Box::new(Self::default()) as _);
        attack.ok_or("corrupt one party".into())
    }
    fn reveal_if_last(&mut self, port: &mut Port) {
        let Self(held, shares) = self;
        for packet in held.extract_if(.., |packet| shares.len() == packet.members().len() - 1) {
            port.send(
                packet.edit(|r: &mut Reveal| r.share = shares.values().fold(0, |a, b| a ^ b)),
            );
        }
    }
}

impl Adversary for RevealLast {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        if packet.read::<Reveal>().is_some() {
            self.0.push(packet)
        } else {
            port.send(packet)
        }
        self.reveal_if_last(port);
    }
    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        self.1.extend(packet.read::<Reveal>().map(|reveal| (packet.header().from, reveal.share)));
        self.reveal_if_last(port);
    }
}

// 4. The ideal world: a trusted coin, which the adversary sees first and may withhold

struct TrustedCoin(u64, Rc<RefCell<Endings<()>>>);

impl uc::Functionality for TrustedCoin {
    type Input = ();
    type Output = u64;
    type Leak = (u64, Rc<RefCell<Endings<()>>>);
    fn activate(&mut self, (): &()) -> Self::Leak {
        (self.0, self.1.clone())
    }
    fn endings(&mut self) -> Endings<u64> {
        let deliver =
            |(party, how): (_, Ending<()>)| (party, how.and_then(|()| Ending::Output(self.0)));
        self.1.take().into_iter().map(deliver).collect()
    }
}

/// Changes one honest party's share, so that the shares add up to the trusted coin.
struct Steering {
    oracle: Oracle,
    /// The honest party whose share it changes.
    steerer: PartyId,
    coin: u64,
    shares: BTreeMap<PartyId, u64>,
}

impl uc::Hooks for Steering {
    fn packet(&mut self, packet: Packet) -> Packet {
        let Self { oracle, steerer, coin, shares } = self;
        let from = packet.header().from;
        // It reads each share off the question that gave its commitment.
        let question = packet.read::<Commitment>().and_then(|c| oracle.preimage(&c.0));
        shares.extend(question.and_then(|q| Some((from, u64::from_le_bytes(*q.first_chunk()?)))));
        let Some(old) = packet.read::<Reveal>().filter(|_| from == *steerer) else { return packet };
        let new = Reveal { share: shares.values().fold(old.share ^ *coin, |a, b| a ^ b), ..old };
        let [input, like] = [&new, &old].map(|r| hash_input(packet.session_id(), from, r));
        if oracle.program(&input, &like) { packet.edit(|reveal| *reveal = new) } else { packet }
    }
}

impl uc::Simulator<TrustedCoin> for CoinToss {
    fn simulate(
        &mut self,
        env: &mut Env,
        (coin, fates): (u64, Rc<RefCell<Endings<()>>>),
    ) -> Result<Endings<u64>, Failure> {
        let steerer =
            *self.0.iter().find(|&&p| !env.is_corrupt(p)).ok_or(Failure("no honest party"))?;
        let oracle = env.oracle().watch_hosted();
        env.host(Steering { oracle, steerer, coin, shares: BTreeMap::new() });
        let outputs = env.phase("toss", &self.0, toss);
        fates.replace(
            outputs.endings(|_| ()).into_iter().filter(|(p, _)| !env.is_corrupt(*p)).collect(),
        );
        Ok(outputs.endings(|coin| *coin))
    }
}

// 5. The real world, and an environment that tries to tell the two apart

impl World<(), u64> for CoinToss {
    fn activate(&mut self, env: &mut Env, (): &()) -> Result<Endings<u64>, Failure> {
        Ok(env.phase("toss", &self.0, toss).endings(|coin| *coin))
    }
}

impl uc::Comparison for CoinToss {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let coin = TrustedCoin(env.rng("coin").next_u64(), Rc::default());
        let (ideal, mut seen) = (&mut uc::IdealWorld(coin, self.clone()), Observation::default());
        let world: &mut dyn World<_, _> =
            if side == Side::Real { &mut self.clone() } else { ideal };
        let mut endings = seen.activate(world, env, &());
        endings.retain(|&party, _| !env.is_corrupt(party));
        let coins = Vec::from_iter(endings.values().filter_map(|e| e.output().copied()));
        seen.distinguisher("coins-agree", coins.windows(2).all(|pair| pair[0] == pair[1]));
        seen.distinguisher("first-coin-is-odd", coins.first().is_some_and(|coin| coin % 2 == 1));
        seen
    }
}
