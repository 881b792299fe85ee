//! Cheaters in the setup, at toy size. The last server cheats, and server 1 is its victim.

use std::cell::RefCell;
use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::commit::{opened_value, with_opened_value};
use uclab_blocks::conformance::Candidate;
use uclab_primitives::bbs::Variant;
use uclab_primitives::pcg::{Challenge, Correlation, Distribution, Factor, Params};
use uclab_runtime::adversary::{ABORT_NOTICE, Adversary, Decision, Packet, Port};
use uclab_runtime::sim::RunReport;
use uclab_runtime::uc::{Endings, World};
use uclab_runtime::{Bytes, PartyId, codec};

use super::attempts::MOST_SPOILT;
use super::evaluations::Evaluations;
use super::pairs::Factors;
use super::points::PointInputs;
use super::transfers::{Corrections, OwnShares, Shares};
use super::worlds::correlations::{Correlations, RealWorld, fit};
use super::worlds::deal_keys;
use crate::setup::declare;
use crate::setup::interface::{Config, FSetup, Generator};

const VICTIM: PartyId = PartyId::server(1);

pub(super) fn toy(n: u16) -> (Candidate<FSetup>, RealWorld) {
    toy_with(n, Distribution::Regular)
}

fn toy_with(n: u16, noise: Distribution) -> (Candidate<FSetup>, RealWorld) {
    let pcg = Params::new(16, noise).unwrap().with_noise(2, 2).unwrap();
    let config = Config::new(2, n, Variant::Lean, Generator::Pcg(pcg));
    let candidate = Candidate::<FSetup>::declared(declare)
        .with("realize.setup", "distributed")
        .with("realize.base_ot", "ideal");
    let setup = candidate.settings().resolve(&config).unwrap();
    (candidate, RealWorld { config, pcg, setup })
}

/// So many setups in a row, with how each has ended.
fn run(
    n: u16,
    corrupt: &[PartyId],
    attack: impl Adversary + 'static,
    attempts: usize,
    seed: u64,
) -> (Vec<Endings<Correlations>>, RunReport) {
    run_in(toy(n), corrupt, attack, attempts, seed)
}

fn run_in(
    (candidate, mut world): (Candidate<FSetup>, RealWorld),
    corrupt: &[PartyId],
    attack: impl Adversary + 'static,
    attempts: usize,
    seed: u64,
) -> (Vec<Endings<Correlations>>, RunReport) {
    let (n, mut all) = (world.config.n, Vec::new());
    let simulation = candidate.simulation(n).seed(seed).corrupt(corrupt).attack(Box::new(attack));
    let report = simulation.run(|env| {
        let (_, keys) = deal_keys(&world.config, env);
        all.extend((0..attempts).map(|_| world.activate(env, &keys).unwrap()));
    });
    (all, report.unwrap())
}

fn checks_at(report: &RunReport, party: PartyId) -> Vec<&str> {
    report.aborts.iter().filter(|abort| abort.party == party).map(|abort| &*abort.check).collect()
}

/// Where in one instance a cheat is. All of them hit its first point function.
#[derive(Clone, Copy, Debug)]
enum Cheat {
    Position,
    /// Flips a byte's bits in what the cheater opens at this step, for itself too.
    BothSides(&'static str, usize, u8),
    /// The same for the victim alone.
    OneSide(&'static str, usize, u8),
    /// The same in a correction of an OT, which counts only under one of the victim's choices.
    Correction(&'static str, usize, u8),
}

const CHEATS: [Cheat; 10] = [
    Cheat::Position,
    // A seed's correction.
    Cheat::BothSides("level-1", 0, 2),
    Cheat::OneSide("level-1", 0, 2),
    Cheat::Correction("level-1/select", 0, 2),
    // A control bit, and one at the last level of a VOLE.
    Cheat::BothSides("level-1", 0, 1),
    Cheat::BothSides("level-2", 0, 1),
    Cheat::BothSides("outputs", 0, 1),
    Cheat::Correction("positions/1", 0, 1),
    // A digit's tree, and then its scalar.
    Cheat::Correction("payloads/0", 0, 1),
    Cheat::Correction("payloads/0", 96, 1),
];

struct Cheater {
    cheat: Cheat,
    /// The end of the instance's path.
    instance: String,
    /// Whether it corrects the share that it opens by a guess at the error, which is one.
    adapts: bool,
}

impl Cheater {
    fn is_at(&self, path: &str, step: &str) -> bool {
        path.ends_with(&format!("{}/{step}", self.instance))
    }
}

impl Adversary for Cheater {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        port.send(match self.cheat {
            Cheat::OneSide(step, at, bits) if self.is_at(packet.path(), step) => {
                packet.edit(|shares: &mut Shares| shares.values.0[at] ^= bits)
            }
            Cheat::Correction(step, at, bits) if self.is_at(packet.path(), step) => {
                packet.edit(|corrections: &mut Corrections| corrections.values.0[at] ^= bits)
            }
            _ => packet,
        });
    }

    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        let path = decision.path().to_owned();
        match (self.cheat, decision.value::<PointInputs>()) {
            (Cheat::Position, Some(inputs)) if path.ends_with(&self.instance) => {
                inputs.offsets[0] ^= 1
            }
            _ => {}
        }
        match (self.cheat, decision.value()) {
            (Cheat::BothSides(step, at, bits), Some(OwnShares(own))) if self.is_at(&path, step) => {
                own[at] ^= bits
            }
            _ => {}
        }
        if let Some(own) = decision.value::<Evaluations>().filter(|_| self.adapts) {
            own.peers[0].shares[usize::from(self.instance.contains("ole-e"))][1].0 -= Scalar::ONE;
        }
    }
}

#[test]
fn no_cheat_passes_with_a_wrong_correlation_and_each_is_caught_under_some_noise() {
    for (n, product, cheat) in [2, 3]
        .into_iter()
        .flat_map(|n| ["vole", "ole-e"].map(|product| (n, product)))
        .flat_map(|(n, product)| CHEATS.map(|cheat| (n, product, cheat)))
    {
        let cheater = PartyId::server(n);
        // It cheats where it is the sender of the coefficients' OTs.
        let left = if product == "vole" { VICTIM } else { cheater };
        let (instance, mut caught) = (format!("1-{n}/{product}/{left}"), 0);
        for (seed, adapts) in (0..8).map(|seed| (seed, seed == 7)) {
            let attack = Cheater { cheat, instance: instance.clone(), adapts };
            let (endings, report) = run(n, &[cheater], attack, 1, seed);
            let case = format!("{cheat:?} in {instance}, seed {seed}");
            if report.aborts.is_empty() {
                assert_eq!(fit(&endings[0], [VICTIM, cheater]), Some(true), "{case}");
                continue;
            }
            caught += usize::from(!adapts);
            assert_eq!(report.aborts.len(), usize::from(n) - 1, "{case}");
            for abort in &report.aborts {
                let named = match abort.party {
                    VICTIM => (vec![cheater], vec![]),
                    _ => (vec![], vec![[VICTIM, cheater]]),
                };
                assert_eq!(abort.check, "setup-products", "{case}");
                assert_eq!((abort.culprits.clone(), abort.conflicts.clone()), named, "{case}");
            }
        }
        assert!(caught > 0, "{cheat:?} in {instance} never has an effect");
    }
}

#[test]
fn with_uniform_noise_no_cheat_at_the_wrap_passes_with_a_wrong_correlation() {
    /// The first output correction of the quotient follows those of 5 by 5 point functions.
    const QUOTIENT: usize = 25 * 32;
    let cheater = PartyId::server(2);
    for cheat in [
        Cheat::Position,
        Cheat::Correction("positions/3", 0, 1),
        Cheat::Correction("wraps", 0, 1),
        Cheat::BothSides("outputs", 0, 1),
        Cheat::BothSides("outputs", QUOTIENT, 1),
    ] {
        let is_caught = |&seed: &u64| {
            let attack = Cheater { cheat, instance: "1-2/ole-e/2".into(), adapts: false };
            let (endings, report) =
                run_in(toy_with(2, Distribution::Uniform), &[cheater], attack, 1, seed);
            match checks_at(&report, VICTIM)[..] {
                [] => assert_eq!(fit(&endings[0], [VICTIM, cheater]), Some(true), "{cheat:?}"),
                ref checks => assert_eq!(checks, ["setup-products"], "{cheat:?}"),
            }
            !report.aborts.is_empty()
        };
        assert!((0..8).filter(is_caught).count() > 0, "{cheat:?} never has an effect");
    }
}

/// Adds one to the payload of its first term in a VOLE, where it knows the position. If it `adapts`, it
/// takes exactly that off what it opens.
#[derive(Default)]
struct KnownError {
    adapts: bool,
    error: Option<Factor>,
    challenge: Option<Challenge>,
    offset: Rc<RefCell<u64>>,
}

impl Adversary for KnownError {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        let is_with_victim = decision.path().contains("/1-");
        if let Some(Factors { a, .. }) = decision.value() {
            let mut error = a.clone();
            error.terms.iter_mut().for_each(|term| term.1 = Scalar::ZERO);
            error.terms[0].1 = Scalar::ONE;
            self.offset.replace(error.terms[0].0);
            self.error = Some(error);
        }
        if let Some(PointInputs {
            correlation: Correlation::Vole, is_left: true, payloads, ..
        }) = decision.value().filter(|_| is_with_victim)
        {
            payloads[0] += Scalar::ONE;
        }
        if let Some(challenge) = decision.value::<Challenge>() {
            self.challenge = Some(challenge.clone());
        }
        if let Some(own) = decision.value::<Evaluations>().filter(|_| self.adapts) {
            let challenge = self.challenge.as_ref().unwrap();
            let error = challenge.value_of(self.error.as_ref().unwrap());
            own.peers[0].shares[0][0].0 -= error * challenge.scalar_weights()[0];
        }
    }
}

#[test]
fn a_cheater_that_knows_its_error_passes_and_has_only_its_own_share_to_mend() {
    for n in [2, 3] {
        let cheater = PartyId::server(n);
        let (_, report) = run(n, &[cheater], KnownError::default(), 1, 0);
        assert_eq!(checks_at(&report, VICTIM), ["setup-products"]);

        let attack = KnownError { adapts: true, ..KnownError::default() };
        let offset = attack.offset.clone();
        let (mut endings, report) = run(n, &[cheater], attack, 1, 0);
        assert!(report.aborts.is_empty());
        assert_eq!(fit(&endings[0], [VICTIM, cheater]), Some(false));
        // The error is the monomial at its own offset, whose public multiplier is one.
        let ntt = uclab_primitives::ntt::Ntt::new(16).unwrap();
        let own = endings[0].get_mut(&cheater).unwrap().output_mut().unwrap();
        for (index, share) in own.shares.get_mut(&VICTIM).unwrap()[0][0].iter_mut().enumerate() {
            *share -= ntt.point(index).pow_vartime([*offset.borrow()]);
        }
        assert_eq!(fit(&endings[0], [VICTIM, cheater]), Some(true));
    }
}

#[test]
fn a_peer_that_has_failed_a_check_gets_no_second_try() {
    let (_, report) = run(2, &[PartyId::server(2)], KnownError::default(), 2, 0);
    assert_eq!(checks_at(&report, VICTIM), ["setup-products", "ot-setup-intact"]);
}

fn opens_evaluations(packet: &Packet) -> bool {
    packet.path().ends_with("/evaluations") && opened_value(packet).is_some()
}

/// Reads the honest openings, and then says nothing more, in all attempts but one.
struct FallsSilent {
    honest_in: String,
    /// Whether it opens, and withholds only its shift.
    is_late: bool,
    openings_read: Rc<RefCell<usize>>,
}

impl Adversary for FallsSilent {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        let name = packet.header().name;
        let is_withheld = name == ABORT_NOTICE
            || name == "key-shift"
            || (opens_evaluations(&packet) && !self.is_late);
        if !is_withheld || packet.path().split('/').nth(1) == Some(&self.honest_in) {
            port.send(packet);
        }
    }

    fn receive(&mut self, _: &mut Port, packet: &Packet) {
        let is_victims = packet.header().from == VICTIM && opens_evaluations(packet);
        *self.openings_read.borrow_mut() += usize::from(is_victims);
    }
}

#[test]
fn a_cheater_that_reads_the_openings_and_falls_silent_gets_eight_tries_in_a_row() {
    for (n, is_late) in [(2, false), (3, false), (2, true)] {
        let openings_read = Rc::default();
        let attack = FallsSilent {
            honest_in: "3".into(),
            is_late,
            openings_read: Rc::clone(&openings_read),
        };
        let (endings, report) = run(n, &[PartyId::server(n)], attack, 3 + MOST_SPOILT + 2, 0);
        let has_seeds = |attempt: &usize| endings[*attempt][&VICTIM].output().is_some();
        assert_eq!(Vec::from_iter((0..endings.len()).filter(has_seeds)), [2]);
        assert_eq!(openings_read.take(), 3 + MOST_SPOILT);
        assert_eq!(checks_at(&report, VICTIM), ["few-setups-spoilt"; 2]);
    }
}

/// Servers 3 and 4 work together. Server 4 shows the victim a commitment, so that it opens, and server
/// 3 passes that opening on. Only then does server 4 commit towards server 2, to what fits it.
#[derive(Default)]
struct PassOn {
    /// Server 4's messages to server 2 about its evaluations.
    held: Vec<Packet>,
    /// What it opens to server 2, once the victim has opened.
    fitted: Rc<RefCell<Option<Bytes>>>,
    own: Option<Evaluations>,
}

impl Adversary for PassOn {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        let header = packet.header();
        let is_held = (header.from, header.to) == (PartyId::server(4), PartyId::server(2))
            && packet.path().contains("/evaluations")
            && self.fitted.borrow().is_none();
        if is_held { self.held.push(packet) } else { port.send(packet) }
    }

    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if decision.party() == PartyId::server(4) {
            self.own = decision.value::<Evaluations>().cloned().or(self.own.take());
        }
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        let header = packet.header();
        if (header.from, header.to) != (VICTIM, PartyId::server(3)) || !opens_evaluations(packet) {
            return;
        }
        let victims: Evaluations = codec::decode(&opened_value(packet).unwrap()).unwrap();
        let mut own = self.own.take().unwrap();
        own.peers[0].shares[0][0].0 =
            own.a.0 * victims.right[0].0 - victims.peers[2].shares[0][1].0;
        let (salt, value) = ([0; 32], Bytes(codec::encode(&own)));
        let sender = PartyId::server(4).code().to_le_bytes();
        let commitment = port
            .oracle(&[b"commitment", &packet.session_id()[..], &sender, &salt, &value].concat());
        for held in self.held.drain(..) {
            port.send(match held.header().name {
                "broadcast" => held.with_bytes(codec::encode(&Bytes(commitment.to_vec()))),
                _ => with_opened_value(held, value.clone()),
            });
        }
        self.fitted.replace(Some(value));
    }
}

#[test]
fn two_cheaters_that_pass_an_opening_on_are_stopped_by_the_echoes() {
    let attack = PassOn::default();
    let fitted = attack.fitted.clone();
    let (_, report) = run(4, &[3, 4].map(PartyId::server), attack, 1, 0);
    assert!(fitted.borrow().is_some(), "the victim has not opened");
    for honest in PartyId::servers(2) {
        assert_eq!(checks_at(&report, honest), ["echo-matches"]);
    }
}
