//! What every realization of F_Prep and F_Setup must do, as functions for its author's tests.
//!
//! Each function runs a [`Candidate`] in small simulations, with two to four servers and both
//! variants, and panics at the first thing that its functionality does not allow. The suites test
//! outputs and blame, and cannot test secrecy.
//!
//! They set up 2-of-4, 3-of-4 twice, 3-of-3, 2-of-2 and 1-of-2. Over real blocks that can take
//! minutes, so begin with ideal ones, as in `Candidate::new(mine).with("realize.mul", "ideal")`.
//!
//! ```
//! # use uclab_bbs::conformance::{self, Candidate};
//! # use uclab_bbs::setup::FSetup;
//! # use uclab_runtime::registry::Realization;
//! fn test(mine: impl Realization<FSetup>) {
//!     conformance::setup(&Candidate::new(mine));
//! }
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use blstrs::{G2Projective, Scalar};
use ff::Field;
pub use uclab_blocks::conformance::Candidate;
use uclab_blocks::keygen::number;
use uclab_primitives::bbs::Variant;
use uclab_primitives::pcg::{Distribution, Params};
use uclab_primitives::sharing::{Polynomial, Quorum};
use uclab_runtime::registry::{Factory, Interface};
use uclab_runtime::{Env, Outputs, PartyId, Rng};

use crate::prep::expansion::PcgPrep;
use crate::prep::referee::is_spoilt;
use crate::prep::stock::prepare;
use crate::prep::worlds::relations::{Shown, are_correlated, cancel_across_sets};
use crate::prep::{Ask, BATCH, FPrep, Inputs, Prep, Presigning, Stock};
use crate::setup::{Config, FSetup, Generator};
use crate::{KeyShare, committee};

/// The size of a batch in the suites.
pub(crate) const SMALL_BATCH: u64 = 16;

/// Tests a realization of F_Prep among honest servers, with `params.batch = 16`. Every signer set
/// gets fresh shares that fit the key, with no message after the setup, and shares do not cancel
/// among servers that were told different sets.
pub fn prep(candidate: &Candidate<FPrep>) {
    gives_presignatures(candidate, |presigning| {
        let mut settings = candidate.settings();
        settings.fill(&BATCH, SMALL_BATCH);
        settings.resolve(presigning).expect("the candidate's plan refuses")
    });
}

/// Tests a realization of F_Setup with the seeds of a small PCG. Among honest servers they expand
/// to presignatures that pass the suite of [`prep`]. Whatever one of three servers changes in its
/// messages, no honest one panics or is blamed. The suite asks that a cheater is caught only of a
/// setup whose output is [`checked`](crate::setup::SetupOutput::checked).
pub fn setup(candidate: &Candidate<FSetup>) {
    let params = Params::new(SMALL_BATCH as usize, Distribution::Regular)
        .and_then(|params| params.with_noise(3, 2));
    let params = params.expect("these are valid");
    let plan = |&Presigning { n, t, variant, .. }: &Presigning| {
        let config = Config::new(t, n, variant, Generator::Pcg(params));
        let setup =
            candidate.settings().resolve::<FSetup>(&config).expect("the candidate's plan refuses");
        Factory::<FPrep>::new(move |env| {
            Rc::new(PcgPrep { config, params, setup: setup.build(env) })
        })
    };
    gives_presignatures(candidate, plan);
    let presigning = presigning(2, 3, Variant::Lean);
    candidate.run_with_cheaters(presigning.n, |env| {
        let prep = plan(&presigning).build(env);
        let Presigning { n, t, .. } = presigning;
        Servers::set_up(env, &presigning, &*prep)
            .is_none_or(|Servers { key, stocks }| !is_spoilt(&stocks, &key, t, n))
    });
}

fn gives_presignatures<I: Interface>(
    candidate: &Candidate<I>,
    plan: impl Fn(&Presigning) -> Factory<FPrep>,
) {
    let (plus, lean) = (Variant::Plus, Variant::Lean);
    for (t, n, variant) in
        [(2, 4, plus), (3, 4, lean), (3, 4, plus), (3, 3, plus), (2, 2, lean), (1, 2, plus)]
    {
        let presigning = presigning(t, n, variant);
        let report = candidate.run_honestly(n, |env| {
            let prep = plan(&presigning).build(env);
            // The report says why there are none.
            let Some(servers) = Servers::set_up(env, &presigning, &*prep) else { return };
            servers.test_every_signer_set(env, &presigning);
            if (t, n) == (3, 4) {
                servers.test_different_signer_sets(env);
            }
        });
        let mut later = report.phases.iter().filter(|phase| phase.name != "setup");
        assert!(later.all(|phase| phase.messages == 0), "servers talk after the setup");
    }
}

/// The environment hands out the key shares itself.
struct DealtKey {
    t: u16,
    n: u16,
}

impl Inputs for DealtKey {
    fn generate_key(&self, env: &mut Env) -> Outputs<KeyShare> {
        let polynomial = Polynomial::<Scalar>::random(self.t.into(), &mut env.rng("key"));
        env.phase("keygen", &PartyId::servers(self.n), async |ctx| {
            Ok(KeyShare::dealt(&polynomial, number(ctx.me()), self.n))
        })
    }

    fn asks(&self, _: Rng) -> Box<dyn Iterator<Item = BTreeMap<PartyId, Ask>>> {
        Box::new(std::iter::empty())
    }
}

pub(crate) fn presigning(t: u16, n: u16, variant: Variant) -> Presigning {
    Presigning {
        n,
        t,
        variant,
        needed: SMALL_BATCH,
        inputs: Arc::new(DealtKey { t, n }),
        has_cross_terms: Arc::default(),
    }
}

/// Servers that have their presignatures.
pub(crate) struct Servers {
    pub(crate) key: G2Projective,
    stocks: Outputs<Stock>,
}

/// Each pair of servers is in both of their sets or in neither, so every cross term has its partner.
pub(crate) fn mutual_set(server: u16) -> Quorum {
    const SETS: [[u16; 3]; 4] = [[1, 2, 4], [1, 2, 3], [2, 3, 4], [1, 3, 4]];
    Quorum::new(&SETS[usize::from(server) - 1], 3, 4).expect("they are three of four")
}

impl Servers {
    pub(crate) fn set_up(env: &mut Env, presigning: &Presigning, prep: &dyn Prep) -> Option<Self> {
        let keys = presigning.inputs.generate_key(env);
        let (stocks, _) = prepare(env, prep, &PartyId::servers(presigning.n), &keys, 0);
        Some(Self { key: keys.iter().next()?.1.public_key, stocks: stocks? })
    }

    /// The shares that `members` get for `index`, if each is `told` this signer set.
    fn take_as_told(
        &self,
        env: &mut Env,
        members: &[PartyId],
        index: u64,
        told: impl Fn(u16) -> Quorum,
    ) -> Vec<Shown> {
        let tuples = env.phase("sign", members, async |ctx| {
            let signers = told(number(ctx.me()));
            let tuple = self.stocks.own(ctx)?.take(ctx, index, &signers).await?;
            Ok(tuple.to_array())
        });
        let shown =
            |(party, &tuple)| Shown { server: number(party), signers: told(number(party)), tuple };
        tuples.iter().map(shown).collect()
    }

    pub(crate) fn take(&self, env: &mut Env, index: u64, signers: &[u16]) -> Vec<Shown> {
        let quorum =
            Quorum::new(signers, signers.len(), u16::MAX.into()).expect("they are distinct");
        self.take_as_told(env, &committee::parties(&quorum), index, |_| quorum.clone())
    }

    fn test_every_signer_set(&self, env: &mut Env, &Presigning { n, t, variant, .. }: &Presigning) {
        let subsets = (0..1u16 << n).filter(|set| set.count_ones() == u32::from(t));
        let mut nonces = BTreeSet::new();
        for (index, subset) in (1..SMALL_BATCH).zip(subsets.cycle()) {
            let signers = Vec::from_iter((1..=n).filter(|p| subset >> (p - 1) & 1 == 1));
            let (tuples, case) = (
                self.take(env, index, &signers),
                format!("{variant:?}, signers {signers:?} of {n}, index {index}"),
            );
            assert_eq!(tuples.len(), signers.len(), "a signer gets no presignature ({case})");
            assert!(are_correlated(&tuples, &self.key), "delta or alpha does not fit ({case})");
            let [a, e, s] =
                [0, 1, 2].map(|k| tuples.iter().map(|shown| shown.tuple[k]).sum::<Scalar>());
            assert!(
                a != Scalar::ZERO && nonces.insert(a) && nonces.insert(e),
                "a or e is not fresh ({case})"
            );
            if variant.has_s() {
                assert!(s != Scalar::ZERO && nonces.insert(s), "s is not fresh ({case})");
            } else {
                assert!(s == Scalar::ZERO, "s is not zero ({case})");
            }
        }
    }

    fn test_different_signer_sets(&self, env: &mut Env) {
        let tuples = self.take_as_told(env, &PartyId::servers(4), 0, mutual_set);
        assert!(
            !cancel_across_sets(&tuples),
            "shares cancel among servers that were told different signer sets"
        );
    }
}
