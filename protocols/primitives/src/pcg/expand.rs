use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;

use blstrs::Scalar;
use ff::Field;
use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::{Noise, Params, Seed};
use crate::Transcript;
use crate::dpf::{Engine, Term};
use crate::ntt::Ntt;

/// Runs independent jobs, perhaps on several threads.
pub trait Workers {
    /// Returns `job(0), ..., job(count - 1)`.
    fn run<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T>;
}

/// Runs the jobs in turn on the calling thread.
pub struct OneThread;

impl Workers for OneThread {
    fn run<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        (0..count).map(job).collect()
    }
}

/// Expands noise and seeds under one public vector (1, a_2, ..., a_c).
pub struct Expander<'a, W> {
    params: Params,
    workers: &'a W,
    ntt: Ntt,
    /// a_2 to a_c, drawn directly as their values at the roots.
    public: Vec<Vec<Scalar>>,
}

/// Entries per job when polynomials are combined.
const STRIPE: usize = 512;

impl<'a, W: Workers> Expander<'a, W> {
    /// All parties must use the same `session`, and no party may choose it.
    pub fn new(params: Params, session: &[u8], workers: &'a W) -> Self {
        let public = workers.run(params.compression - 1, |index| {
            let oracle = Transcript::new("pcg public vector").bytes(session).number(index as u64);
            let mut rng = oracle.rng();
            (0..params.batch).map(|_| Scalar::random(&mut rng)).collect()
        });
        let ntt = Ntt::new(params.batch).expect("a valid batch size has a transform");
        Self { params, workers, ntt, public }
    }

    /// The N pseudorandom scalars that `noise` stands for.
    pub fn vector(&self, noise: &Noise) -> Vec<Scalar> {
        let Self { params, ntt, .. } = self;
        let polynomials = self.workers.run(params.compression, |index| {
            let mut polynomial = vec![Scalar::ZERO; params.batch];
            for (slot, (offset, value)) in params.slots().zip(noise.terms.iter()) {
                if slot.polynomial == index {
                    // The offset is secret, so every place that it could be is touched.
                    let block =
                        &mut polynomial[slot.block * params.block_len()..][..params.block_len()];
                    for (place, coefficient) in (0u64..).zip(block) {
                        *coefficient +=
                            &Scalar::conditional_select(&Scalar::ZERO, value, place.ct_eq(offset));
                    }
                }
            }
            ntt.evaluate(&mut polynomial);
            ((0, index), polynomial)
        });
        self.combine(&polynomials)
    }

    /// The sum of the shares that `seeds` stand for.
    ///
    /// Everything that meets the same public multiplier a_i * a_j is added before it is
    /// transformed, so this takes at most c(c + 1) / 2 transforms however many seeds there are.
    pub fn shares(&self, seeds: &[&Seed]) -> Vec<Scalar> {
        let Self { params, ntt, .. } = self;
        let blocks = params.batch / params.block_len();
        let mut terms: BTreeMap<(usize, usize), Vec<Vec<Term>>> = BTreeMap::new();
        for seed in seeds {
            for ((left, right), key) in seed.correlation.products(params).zip(&seed.keys) {
                let (i, j) = (left.polynomial, right.polynomial);
                let by_block =
                    terms.entry((i.min(j), i.max(j))).or_insert_with(|| vec![Vec::new(); blocks]);
                for window in 0..seed.correlation.windows(params) {
                    // X^N = -1: what passes the end comes back negated.
                    let block = left.block + right.block + window;
                    by_block[block % blocks].push(Term { key, window, negate: block >= blocks });
                }
            }
        }
        // So that the threads finish together, a job is one block, long ones come first, and all
        // transforms fall at the end.
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_by_key(|(_, by_block)| Reverse(by_block.iter().map(Vec::len).sum::<usize>()));
        let unfinished = Vec::from_iter(terms.iter().map(|_| Mutex::new((Vec::new(), blocks))));
        let polynomials = self.workers.run(terms.len() * blocks, |job| {
            let (block, index) = (job / terms.len(), job % terms.len());
            let (multipliers, by_block) = &terms[index];
            let mut values = vec![Scalar::ZERO; params.block_len()];
            Engine::fastest().add(&by_block[block], &mut values);

            // Whoever brings a polynomial's last block transforms it.
            let (polynomial, missing) = &mut *unfinished[index].lock().expect("no job panics");
            polynomial.resize(params.batch, Scalar::ZERO);
            polynomial[block * values.len()..][..values.len()].copy_from_slice(&values);
            *missing -= 1;
            (*missing == 0).then(|| {
                ntt.evaluate(polynomial);
                (*multipliers, std::mem::take(polynomial))
            })
        });
        self.combine(&Vec::from_iter(polynomials.into_iter().flatten()))
    }

    /// The sum of a_i * a_j * polynomial, entry by entry.
    fn combine(&self, polynomials: &[((usize, usize), Vec<Scalar>)]) -> Vec<Scalar> {
        let (public, stripe) = (&self.public, STRIPE.min(self.params.batch));
        let stripes = self.workers.run(self.params.batch / stripe, |index| {
            let entries = index * stripe..(index + 1) * stripe;
            let add_times = |sums: &mut [Scalar], multiplier: usize, values: &[Scalar]| {
                for ((sum, &(mut value)), entry) in sums.iter_mut().zip(values).zip(entries.clone())
                {
                    // The first multiplier is 1.
                    if multiplier > 0 {
                        value *= &public[multiplier - 1][entry];
                    }
                    *sum += &value;
                }
            };
            // All polynomials with the same a_j are summed before they are multiplied by it.
            let mut sums = vec![Scalar::ZERO; stripe];
            for j in 0..=public.len() {
                let mut inner_sums = vec![Scalar::ZERO; stripe];
                for ((i, _), values) in polynomials.iter().filter(|((_, own), _)| *own == j) {
                    add_times(&mut inner_sums, *i, &values[entries.clone()]);
                }
                add_times(&mut sums, j, &inner_sums);
            }
            sums
        });
        stripes.concat()
    }
}
