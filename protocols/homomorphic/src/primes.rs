//! The factors of a modulus: `p = 2^k * p' + 1` and `q = 2 * q' + 1`, all four prime.

use crypto_bigint::{Limb, NonZero};
use crypto_primes::Flavor;
use rand_core::CryptoRng;

use crate::Params;
use crate::integer::Integer;
use crate::ring::{Ring, power};

const SIEVE_BOUND: usize = 1 << 22;
const WINDOW: usize = 1 << 18;

/// Lines of `bits k p'`, in little-endian hex. They are public, and so no secret key.
const TEST_PRIMES: &str = include_str!("test-primes.txt");

/// A modulus, by its factors.
#[derive(Clone)]
pub struct Primes {
    pub(crate) p: Integer,
    pub(crate) q: Integer,
}

fn from_odd_part(odd: &Integer, k: u32, bits: u32) -> Integer {
    Integer(odd.shifted_up(k).plus(&Integer::small(1)).with_room(bits))
}

/// Whether `prime` is `2^k * p' + 1`, and both are primes.
fn has_form(prime: &Integer, k: u32, bits: u32) -> bool {
    let (odd, is_prime) =
        (prime.shifted_down(k), |n: &Integer| crypto_primes::is_prime(Flavor::Any, &n.0));
    prime.0.bit_width() == bits
        && from_odd_part(&odd, k, bits) == *prime
        && is_prime(&odd)
        && is_prime(prime)
}

fn passes_fermat(number: &Integer) -> bool {
    let holds = |ring: Ring| {
        power(&ring.reduce(&Integer::small(3)), &number.minus(&Integer::small(1))) == ring.one()
    };
    Ring::new(number).is_some_and(holds)
}

fn odd_primes() -> Vec<u64> {
    let mut composite = vec![false; SIEVE_BOUND];
    let is_prime = |&number: &usize| {
        let is_prime = !composite[number];
        if is_prime {
            composite.iter_mut().step_by(number).for_each(|multiple| *multiple = true);
        }
        is_prime
    };
    (3..SIEVE_BOUND).step_by(2).filter(is_prime).map(|prime| prime as u64).collect()
}

/// Which of `start + 2i` have no small factor, in themselves or in `2^k` times themselves plus 1.
fn sieve(start: &Integer, k: u32, small: &[u64]) -> Vec<bool> {
    let mut alive = vec![true; WINDOW];
    for &prime in small {
        let halve = |value: u64| (value + value % 2 * prime) / 2;
        #[allow(clippy::useless_conversion, reason = "a limb may have 32 bits")]
        let rest: u64 =
            start.0.rem_limb(NonZero::new(Limb::from(prime as u32)).expect("a prime")).0.into();
        for bad in [0, (0..k).fold(prime - 1, |value, _| halve(value))] {
            let first = halve((bad + prime - rest) % prime);
            alive
                .iter_mut()
                .skip(first as usize)
                .step_by(prime as usize)
                .for_each(|candidate| *candidate = false);
        }
    }
    alive
}

/// `progress` hears the chance that a search would have ended by now.
pub(crate) fn search(
    bits: u32,
    k: u32,
    rng: &mut impl CryptoRng,
    progress: impl Fn(f64),
) -> Integer {
    let (small, mut tried) = (odd_primes(), 0.0);
    // Mertens's theorem, for two numbers that have been sieved.
    let chance = (1.781 * (SIEVE_BOUND as f64).log2()).powi(2) / f64::from(bits * (bits - k));
    loop {
        // With their top two bits set, two primes give a modulus of the full length.
        let top = Integer::small(3).shifted_up(bits - k - 2).plus(&Integer::small(1));
        let start = top.plus(&Integer::random(bits - k - 3, rng).shifted_up(1));
        for (index, _) in (0..).zip(sieve(&start, k, &small)).filter(|(_, alive)| *alive) {
            let odd = Integer(start.plus(&Integer::small(2 * index)).with_room(bits - k));
            let prime = from_odd_part(&odd, k, bits);
            if passes_fermat(&odd) && passes_fermat(&prime) && has_form(&prime, k, bits) {
                return prime;
            }
            tried += 1.0;
            progress(1.0 - (-tried * chance).exp());
        }
    }
}

impl Primes {
    /// Fresh ones. That takes from seconds to minutes, and `progress` hears a number up to 1.
    pub fn generate(params: &Params, rng: &mut impl CryptoRng, progress: impl Fn(f64)) -> Self {
        let bits = params.modulus_bits / 2;
        let p = search(bits, params.k, rng, |part| progress(part / 2.0));
        Self { p, q: search(bits, 1, rng, |part| progress(0.5 + part / 2.0)) }
    }

    /// Bundled ones, which everybody knows. There are two moduli of each kind.
    pub fn for_tests(params: &Params, index: u64) -> Self {
        let bits = params.modulus_bits / 2;
        let prime = |k: u32, position: usize| {
            let prefix = format!("{bits} {k} ");
            let digits =
                TEST_PRIMES.lines().filter_map(|line| line.strip_prefix(&prefix)).nth(position);
            let odd =
                digits.and_then(|digits| hex::decode(digits).ok()).expect("the primes are bundled");
            from_odd_part(&Integer::from_bytes(&odd), k, bits)
        };
        let index = (index % 2) as usize;
        Self { p: prime(params.k, index), q: prime(1, index + if params.k == 1 { 2 } else { 0 }) }
    }

    /// Both, in little-endian.
    pub fn encode(&self) -> [Vec<u8>; 2] {
        [&self.p, &self.q].map(|prime| prime.to_bytes(0))
    }

    /// `None` unless they are distinct primes of the right form and length.
    pub fn decode(params: &Params, encoded: [&[u8]; 2]) -> Option<Self> {
        let bits = params.modulus_bits / 2;
        let [p, q] = encoded
            .map(|bytes| (bytes.len() == bits as usize / 8).then(|| Integer::from_bytes(bytes)));
        let (p, q) = (p?, q?);
        (p != q && has_form(&p, params.k, bits) && has_form(&q, 1, bits)).then_some(Self { p, q })
    }
}
