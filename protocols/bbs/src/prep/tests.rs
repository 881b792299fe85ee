//! The conformance suite of F_Prep, and its interface to the adversary.

use blstrs::G2Projective;
use ff::Field;
use group::Group;
use uclab_blocks::keygen;
use uclab_primitives::pcg::{Distribution, Params};
use uclab_runtime::adversary::{Action, Adversary, Decision, Port, Rule};
use uclab_runtime::codec::Mutation;
use uclab_runtime::registry::Protocol;
use uclab_runtime::sim::{RunReport, Simulation};

use super::adapt::{Cross, Wanted};
use super::worlds::relations::{Shown, cancel_across_sets};
use super::*;
use crate::Tbbs;

const BATCH: u64 = 16;
/// Those with a dealer, and then all.
const DEALT: [&str; 5] = ["pcg", "ideal", "dealt", "pcf", "ideal pcf"];
const REALIZATIONS: [&str; 6] = ["pcg", "ideal", "dealt", "pcf", "ideal pcf", "distributed"];

fn config(t: u16, n: u16, variant: Variant, noise: Distribution) -> Config {
    Config { n, t, variant, pcg: Params::new(BATCH as usize, noise).unwrap(), pcf: None }
}

fn two_of_three() -> Config {
    config(2, 3, Variant::Plus, Distribution::Regular)
}

struct Bench<'e, 'a> {
    env: &'e mut Env<'a>,
    config: Config,
    key: G2Projective,
    stocks: Outputs<Stock>,
}

impl Bench<'_, '_> {
    fn take(&mut self, index: u64, signers: &[u16]) -> Outputs<Presignature> {
        let quorum = Quorum::new(signers, self.config.t.into(), self.config.n.into()).unwrap();
        let members = Vec::from_iter(signers.iter().copied().map(PartyId::server));
        self.env.phase("sign", &members, async |ctx| {
            self.stocks.own(ctx)?.take(ctx, index, &quorum).await
        })
    }

    /// Equation 4, with the key in the exponent.
    fn assert_correlated(&self, tuples: &Outputs<Presignature>) {
        assert!(tuples.complete());
        let sum = |k: usize| tuples.iter().map(|(_, tuple)| tuple.to_array()[k]).sum::<Scalar>();
        let [a, e, s, delta, alpha] = [0, 1, 2, 3, 4].map(sum);
        assert_eq!(G2Projective::generator() * (delta - a * e), self.key * a);
        assert_eq!(alpha, a * s);
        assert!(a != Scalar::ZERO && (s != Scalar::ZERO) == self.config.variant.has_s());
    }
}

/// Server 2 is corrupt. `test` runs only if the setup succeeds.
fn run(
    prep: &str,
    config: Config,
    adversary: impl FnOnce(Simulation) -> Simulation,
    test: impl FnOnce(&mut Bench),
) -> RunReport {
    let (spec, servers) = (Tbbs.spec(), PartyId::servers(config.n));
    let mut settings = spec.defaults();
    let (prep, key, choice) = match prep {
        "distributed" => ("pcg", "realize.setup", "distributed"),
        "ideal pcf" => ("pcf", "realize.pcf", "ideal"),
        "pcf" => ("pcf", "realize.pcf", "vdlpn"),
        _ => (prep, "realize.setup", "ideal"),
    };
    settings.set("realize.prep", prep);
    settings.set(key, choice);
    // The full noise takes seconds per pair.
    let pcg =
        if choice == "distributed" { config.pcg.with_noise(3, 2).unwrap() } else { config.pcg };
    let config = Config {
        pcg,
        pcf: (prep == "pcf").then_some(uclab_primitives::pcf::Params::new(2, 24)),
        ..config
    };
    settings.set("realize.keygen", "ideal");
    let simulation = adversary(Simulation::new(&spec, &servers).corrupt(&servers[1..2]));
    let report = simulation.run(|env| {
        let (keygen, prep) =
            (keygen::realize(env, &settings, config.t), realize(env, &settings, config));
        let keys = env.phase("keygen", &servers, async |ctx| keygen.generate(ctx.clone()).await);
        if let (Some(stocks), _) = prepare(env, &*prep, &config, &keys) {
            test(&mut Bench { env, config, key: keys.get(servers[0]).unwrap().public_key, stocks });
        }
    });
    report.unwrap()
}

fn checks(report: &RunReport) -> Vec<&str> {
    report.aborts.iter().map(|abort| &*abort.check).collect()
}

#[test]
fn every_signer_set_gets_correlated_and_fresh_tuples() {
    for prep in REALIZATIONS {
        for config in [
            config(2, 4, Variant::Plus, Distribution::Regular),
            config(3, 4, Variant::Lean, Distribution::Uniform),
            config(3, 3, Variant::Plus, Distribution::Uniform),
            config(2, 2, Variant::Lean, Distribution::Regular),
            config(1, 2, Variant::Plus, Distribution::Regular),
        ] {
            let mut nonces = std::collections::BTreeSet::new();
            let report = run(
                prep,
                config,
                |honest| honest,
                |bench| {
                    let subsets =
                        (0..1u16 << config.n).filter(|set| set.count_ones() == u32::from(config.t));
                    for (index, subset) in (0..BATCH).zip(subsets.cycle()) {
                        let signers =
                            Vec::from_iter((1..=config.n).filter(|p| subset >> (p - 1) & 1 == 1));
                        let tuples = bench.take(index, &signers);
                        bench.assert_correlated(&tuples);
                        nonces.extend(tuples.iter().flat_map(|(_, tuple)| [tuple.a, tuple.e]));
                    }
                },
            );
            assert_eq!(nonces.len() as u64, BATCH * 2 * u64::from(config.t), "{prep}");
            assert!(report.phases[2..].iter().all(|phase| phase.messages == 0));
        }
    }
}

#[test]
fn an_index_is_spent_once_whatever_the_signer_set() {
    for prep in REALIZATIONS {
        let report = run(
            prep,
            two_of_three(),
            |honest| honest,
            |bench| {
                assert!(bench.take(5, &[1, 2]).complete());
                for signers in [[1, 2], [1, 3]] {
                    assert!(bench.take(5, &signers).get(PartyId::server(1)).is_none());
                }
                assert_eq!(bench.take(5 + BATCH, &[1, 2]).complete(), prep.ends_with("pcf"));
            },
        );
        let expected = ["presignature-unspent", "presignature-unspent", "index-in-batch"];
        assert_eq!(checks(&report), expected[..if prep.ends_with("pcf") { 2 } else { 3 }]);
    }
}

/// Each pair of servers is in both of their sets or in neither, so every cross term has its partner.
const MUTUAL_SETS: [[u16; 3]; 4] = [[1, 2, 4], [1, 2, 3], [2, 3, 4], [1, 3, 4]];

fn mutual_set(server: u16) -> Quorum {
    Quorum::new(&MUTUAL_SETS[usize::from(server) - 1], 3, 4).unwrap()
}

#[test]
fn shares_do_not_cancel_among_servers_that_were_told_different_signer_sets() {
    for prep in REALIZATIONS {
        let test = |bench: &mut Bench| {
            let tuples = bench.env.phase("sign", &PartyId::servers(4), async |ctx| {
                let server = ctx.me().number().unwrap();
                let tuple = bench.stocks.own(ctx)?.take(ctx, 0, &mutual_set(server)).await?;
                Ok((server, tuple.to_array()))
            });
            let shown = Vec::from_iter(tuples.iter().map(|(_, &(server, tuple))| Shown {
                server,
                signers: mutual_set(server),
                tuple,
            }));
            assert_eq!(shown.len(), 4);
            assert!(!cancel_across_sets(&shown), "{prep}");
        };
        let config = config(3, 4, Variant::Plus, Distribution::Regular);
        assert!(run(prep, config, |honest| honest, test).aborts.is_empty());
    }
}

#[test]
fn without_masks_they_cancel() {
    let [a, s] = [3, 11].map(|step| move |server: u16| Scalar::from(u64::from(step * server + 1)));
    let shown = Vec::from_iter((1..=4).map(|server| {
        let mut key = KeyShare::whole(Scalar::ONE);
        key.number = server;
        let signers = mutual_set(server);
        let wanted = Wanted { variant: Variant::Plus, index: 0, signers: &signers };
        // Each server of a pair takes the product with its own s as its share of the two.
        let cross = |peer| Cross {
            peer_key: Scalar::ZERO,
            own_key: Scalar::ZERO,
            e: Scalar::ZERO,
            s: a(peer) * s(server),
            mask_key: None,
        };
        let tuple =
            adapt::adapt(&key, wanted, [a(server), Scalar::ONE, s(server)], cross).to_array();
        Shown { server, signers, tuple }
    }));
    assert!(cancel_across_sets(&shown));
}

#[test]
fn the_dealer_refuses_a_key_share_that_is_not_the_public_one() {
    for prep in DEALT {
        for field in ["key.secret", "key.public_shares"] {
            let rule = Rule::new(Action::Tamper { field: field.into(), with: Mutation::PlusOne });
            let report =
                run(prep, two_of_three(), |run| run.rules(&[rule]), |_| panic!("it dealt"));
            assert_eq!(checks(&report), ["key-shares-match"; 2]);
        }
    }
}

struct Decide(fn(&mut Decision));

impl Adversary for Decide {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        self.0(decision);
    }
}

#[test]
fn the_ideal_adversary_chooses_its_tuples_and_may_halt_the_functionality() {
    let attack = Box::new(Decide(|decision| match decision.value::<CorruptTuple>() {
        Some(choice) if choice.index == 0 => choice.tuple = Presignature::from_array([7.into(); 5]),
        Some(_) => decision.abort(),
        None => {}
    }));
    let report = run(
        "ideal",
        two_of_three(),
        |run| run.attack(attack),
        |bench| {
            let tuples = bench.take(0, &[2, 3]);
            bench.assert_correlated(&tuples);
            assert_eq!(tuples.get(PartyId::server(2)).unwrap().to_array(), [7.into(); 5]);
            bench.take(1, &[1, 2]);
            bench.take(2, &[1, 3]);
        },
    );
    assert_eq!(checks(&report), ["adversary-aborted"; 3]);
}

#[test]
fn the_ideal_adversary_may_stop_the_setup() {
    for prep in DEALT {
        let attack = Box::new(Decide(|decision| {
            if decision.value::<Dealing>().is_some() || decision.value::<Initialized>().is_some() {
                decision.abort();
            }
        }));
        let report = run(prep, two_of_three(), |run| run.attack(attack), |_| panic!("it dealt"));
        assert_eq!(checks(&report), ["adversary-aborted"; 2]);
    }
}

#[test]
fn after_a_refresh_old_shares_and_presignatures_do_not_combine_with_new_ones() {
    let (spec, servers, config) = (Tbbs.spec(), PartyId::servers(3), two_of_three());
    let (settings, quorum) = (spec.defaults(), Quorum::new(&[1, 2], 2, 3).unwrap());
    let report = Simulation::new(&spec, &servers).run(|env| {
        let keygen = keygen::realize(env, &settings, 2);
        let old = env.phase("keygen", &servers, async |ctx| keygen.generate(ctx.clone()).await);
        let keys = [&old, &keygen::refresh(env, &settings, 2, &servers, &old)];
        let tuples = [0, 1].map(|epoch| {
            let prep = realize(env, &settings, config);
            let stocks = prepare(env, &*prep, &config, keys[epoch]).0.unwrap();
            let batches =
                Vec::from_iter(stocks.iter().map(|(_, stock)| stock.batches.borrow()[&0].clone()));
            env.phase("sign", &servers[..2], async |ctx| {
                batches[ctx.me().code() as usize - 1].tuple(ctx, 0, &quorum).await
            })
        });
        let public_key: G2Projective = old.get(servers[0]).unwrap().public_key;
        for epochs in [[0, 0], [1, 1], [0, 1], [1, 0]] {
            let shares = [0, 1].map(|k| {
                *keys[epochs[k]].get(servers[k]).unwrap().secret * quorum.coefficient::<Scalar>(k)
            });
            let [x, y] = [0, 1].map(|k| tuples[epochs[k]].get(servers[k]).unwrap());
            let (a, g) = (x.a + y.a, G2Projective::generator());
            assert_eq!(g * (shares[0] + shares[1]) == public_key, epochs[0] == epochs[1]);
            assert_eq!(
                g * (x.delta + y.delta - a * (x.e + y.e)) == public_key * a,
                epochs[0] == epochs[1]
            );
        }
    });
    assert!(report.unwrap().aborts.is_empty());
}
