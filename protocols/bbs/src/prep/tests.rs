//! The bundled realizations against the suites, and their interfaces to the adversary.

use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_primitives::bbs::Variant;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::adversary::{Action, Adversary, Decision, Port, Rule};
use uclab_runtime::codec::Mutation;
use uclab_runtime::registry::{Factory, Invalid, Protocol, Realization, Settings};
use uclab_runtime::sim::{RunReport, Simulation};
use uclab_runtime::{Ctx, Env, PartyId, Pending};

use super::stock::prepare;
use super::worlds::relations::{Shown, are_correlated, cancel_across_sets};
use super::*;
use crate::conformance::{self, Candidate, SMALL_BATCH, Servers, mutual_set, presigning};
use crate::setup::{
    self, Config, Dealing, FSetup, NoiseSeeds, PairSeeds, Product, Setup, SetupOutput,
};
use crate::{Committee, KeyShare, Tbbs};

/// The choices of `prep` and `pcf` that have a dealer.
const DEALT: [[&str; 2]; 5] =
    [["pcg", "ideal"], ["ideal", "ideal"], ["dealt", "ideal"], ["pcf", "vdlpn"], ["pcf", "ideal"]];

fn candidate([prep, pcf]: [&str; 2]) -> Candidate<FPrep> {
    let candidate =
        Candidate::declared(declare).with("realize.prep", prep).with("realize.pcf", pcf);
    candidate.with("params.batch", SMALL_BATCH).with("params.pcf_depth", 2)
}

/// Two of three servers sign, and server 2 is corrupt. `test` runs only if the setup succeeds.
fn run(
    choice: [&str; 2],
    adversary: impl FnOnce(Simulation) -> Simulation,
    test: impl FnOnce(&mut Env, &Servers),
) -> RunReport {
    let (candidate, presigning) = (candidate(choice), presigning(2, 3, Variant::Plus));
    let report = adversary(candidate.simulation(3).corrupt(&[PartyId::server(2)])).run(|env| {
        let prep = candidate.build(env, &presigning);
        if let Some(servers) = Servers::set_up(env, &presigning, &*prep) {
            test(env, &servers);
        }
    });
    report.unwrap()
}

fn checks(report: &RunReport) -> Vec<&str> {
    report.aborts.iter().map(|abort| &*abort.check).collect()
}

#[test]
fn the_bundled_realizations_of_f_prep_conform() {
    DEALT.map(candidate).iter().for_each(conformance::prep);
    conformance::prep(
        &candidate(DEALT[0]).with("params.noise", "uniform").with("params.weight", 4),
    );
}

#[test]
fn the_bundled_realizations_of_f_setup_conform() {
    let bundled = || Candidate::declared(setup::declare);
    conformance::setup(&bundled());
    conformance::setup(
        &bundled().with("realize.setup", "distributed").with("realize.base_ot", "ideal"),
    );
}

/// The ideal setup, with a change to each pair's seeds.
struct Spoilt(fn(&mut PairSeeds));

struct SpoiltSetup(Rc<dyn Setup>, fn(&mut PairSeeds));

impl Realization<FSetup> for Spoilt {
    fn summary(&self) -> &'static str {
        ""
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(setup::declare)
    }

    fn plan(&self, settings: &mut Settings, config: &Config) -> Result<Factory<FSetup>, Invalid> {
        settings.set("realize.setup", "ideal");
        let (ideal, change) = (settings.resolve::<FSetup>(config)?, self.0);
        Ok(Factory::<FSetup>::new(move |env| Rc::new(SpoiltSetup(ideal.build(env), change))))
    }
}

impl Setup for SpoiltSetup {
    fn deal<'a>(
        &'a self,
        ctx: Ctx,
        key: &'a KeyShare,
        rho: &'a NoiseSeeds,
    ) -> Pending<'a, SetupOutput> {
        Box::pin(async move {
            let mut output = self.0.deal(ctx, key, rho).await?;
            output.pairs.iter_mut().for_each(self.1);
            Ok(output)
        })
    }
}

#[test]
#[should_panic(expected = "delta or alpha does not fit")]
fn seeds_in_the_wrong_order_fail_the_suite() {
    conformance::setup(&Candidate::new(Spoilt(|pair| pair.halves_mut(Product::E).reverse())));
}

#[test]
#[should_panic(expected = "seeds-well-formed")]
fn seeds_that_do_not_decode_abort_the_expansion() {
    conformance::setup(&Candidate::new(Spoilt(|pair| pair.halves_mut(Product::Key)[0].0.clear())));
}

#[test]
#[should_panic(expected = "seeds-well-formed")]
fn a_setup_without_mask_keys_is_refused() {
    conformance::setup(&Candidate::new(Spoilt(|pair| pair.mask_key = None)));
}

#[test]
fn an_index_is_spent_once_whatever_the_signer_set() {
    for choice in DEALT {
        let is_endless = choice[0] == "pcf";
        let test = |env: &mut Env, servers: &Servers| {
            assert_eq!(servers.take(env, 5, &[1, 2]).len(), 2);
            for signers in [[1, 2], [1, 3]] {
                assert!(servers.take(env, 5, &signers).iter().all(|shown| shown.server != 1));
            }
            assert_eq!(servers.take(env, 5 + SMALL_BATCH, &[1, 2]).len() == 2, is_endless);
        };
        let expected = ["presignature-unspent", "presignature-unspent", "index-in-batch"];
        assert_eq!(
            checks(&run(choice, |honest| honest, test)),
            expected[..if is_endless { 2 } else { 3 }]
        );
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
        let tuple = adapt(&key, wanted, [a(server), Scalar::ONE, s(server)], cross).to_array();
        Shown { server, signers, tuple }
    }));
    assert!(cancel_across_sets(&shown));
}

#[test]
fn the_dealer_refuses_a_key_share_that_is_not_the_public_one() {
    for choice in DEALT {
        for field in ["key.secret", "key.public_shares"] {
            let rule = Rule::new(Action::Tamper { field: field.into(), with: Mutation::PlusOne });
            let report = run(choice, |run| run.rules(&[rule]), |_, _| panic!("it dealt"));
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
    let test = |env: &mut Env, servers: &Servers| {
        let tuples = servers.take(env, 0, &[2, 3]);
        assert!(tuples.len() == 2 && are_correlated(&tuples, &servers.key));
        assert!(tuples.iter().any(|shown| shown.server == 2 && shown.tuple == [7.into(); 5]));
        servers.take(env, 1, &[1, 2]);
        servers.take(env, 2, &[1, 3]);
    };
    let report = run(["ideal"; 2], |run| run.attack(attack), test);
    assert_eq!(checks(&report), ["adversary-aborted"; 3]);
}

#[test]
fn the_ideal_adversary_may_stop_the_setup() {
    for choice in DEALT {
        let attack = Box::new(Decide(|decision| {
            if decision.value::<Dealing>().is_some() || decision.value::<Initialized>().is_some() {
                decision.abort();
            }
        }));
        let report = run(choice, |run| run.attack(attack), |_, _| panic!("it dealt"));
        assert_eq!(checks(&report), ["adversary-aborted"; 2]);
    }
}

#[test]
fn after_a_refresh_old_shares_and_presignatures_do_not_combine_with_new_ones() {
    let (spec, servers) = (Tbbs.spec(), PartyId::servers(3));
    let (mut settings, quorum) = (spec.defaults(), Quorum::new(&[1, 2], 2, 3).unwrap());
    for (key, value) in [("n", 3), ("t", 2), ("refresh", 1), ("batch", SMALL_BATCH)] {
        settings.set(&format!("params.{key}"), value);
    }
    let committee = Committee::plan(&mut settings).unwrap();
    let factory = settings.resolve::<FPrep>(&presigning(2, 3, Variant::Plus)).unwrap();
    let report = Simulation::new(&spec, &servers).run(|env| {
        let old = committee.generate_key(env);
        let keys = [&old, &committee.refresh(env, &old, |key| Some(key)).unwrap()];
        let tuples = [0, 1].map(|epoch| {
            let prep = factory.build(env);
            let stocks = prepare(env, &*prep, &servers, keys[epoch], epoch as u64).0.unwrap();
            // Each is the first of its batch.
            let index = epoch as u64 * SMALL_BATCH;
            env.phase("sign", &servers[..2], async |ctx| {
                stocks.own(ctx)?.take(ctx, index, &quorum).await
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
