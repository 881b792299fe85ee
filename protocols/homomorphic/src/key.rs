//! Keys of the modified Joye-Libert scheme (section 2.2), which are also the parameters of its
//! vector commitment (section 3). With k = 1, they are Paillier's with a ring-Pedersen commitment.

use rand_core::CryptoRng;
use uclab_primitives::Transcript;

use crate::decrypt::Decryptor;
use crate::integer::Integer;
use crate::message::positive;
use crate::ring::{Element, FixedBase, Ring, lift, power, squared};
use crate::{Params, Primes};

/// `(N, h, y_1, ...)`. Ciphertexts use the first y alone.
pub struct PublicKey {
    pub(crate) params: Params,
    pub(crate) ring: Ring,
    pub(crate) h: FixedBase,
    pub(crate) y: Vec<Element>,
    /// `h^(2^k)` and each `y^(2^k)`: the bases of commitments.
    pub(crate) blinder: FixedBase,
    pub(crate) bases: Vec<Element>,
}

/// A key pair, with the witnesses for its proofs.
pub struct SecretKey {
    pub(crate) public: PublicKey,
    pub(crate) primes: Primes,
    /// A `2^k`-th root of h.
    pub(crate) root: Element,
    /// Of each base to the blinder.
    pub(crate) logarithms: Vec<Integer>,
    pub(crate) decryptor: Decryptor,
}

impl PublicKey {
    fn new(params: Params, ring: Ring, h: FixedBase, y: Vec<Element>) -> Self {
        let blinder =
            FixedBase::new(&squared(h.base(), params.k), params.widened(params.blinding_bits()));
        Self {
            bases: y.iter().map(|y| squared(y, params.k)).collect(),
            params,
            ring,
            h,
            y,
            blinder,
        }
    }

    /// N, h and each y, in little-endian.
    pub fn encode(&self) -> Vec<Vec<u8>> {
        let elements =
            [self.h.base()].into_iter().chain(&self.y).map(|element| self.ring.encode(element));
        [self.ring.modulus().to_bytes(0)].into_iter().chain(elements).collect()
    }

    /// `None` unless the modulus has its full length, and the rest are units that generate something.
    pub fn decode(params: Params, encoded: &[Vec<u8>]) -> Option<Self> {
        let [modulus, elements @ ..] = encoded else { return None };
        let fits = modulus.len() == params.modulus_bits as usize / 8
            && elements.len() == 1 + params.bases();
        let ring = fits
            .then(|| Ring::new(&Integer::from_bytes(modulus)))?
            .filter(|ring| ring.bits() == params.modulus_bits)?;
        let unit = |bytes: &Vec<u8>| positive(&ring, bytes);
        let mut y: Vec<Element> = elements.iter().map(unit).collect::<Option<_>>()?;
        let h = FixedBase::new(&y.remove(0), params.widened(params.modulus_bits));
        Some(Self::new(params, ring, h, y)).filter(|key| *key.blinder.base() != key.ring.one())
    }

    pub(crate) fn bind(&self, transcript: Transcript) -> Transcript {
        self.encode().iter().fold(transcript, |all, part| all.bytes(part))
    }

    /// Whether `primes` are the factors of the `encoded` key's modulus.
    pub fn has_factors(encoded: &[Vec<u8>], primes: &Primes) -> bool {
        encoded.first() == Some(&primes.p.times(&primes.q).to_bytes(0))
    }

    /// What the key proofs show, from the factors: h is a `2^k`-th power, and the blinder
    /// generates all of those.
    pub fn has_sound_bases(&self, primes: &Primes) -> bool {
        [(&primes.p, self.params.k), (&primes.q, 1)].into_iter().all(|(prime, k)| {
            Ring::new(prime).is_some_and(|ring| {
                let h = ring.reduce(&lift(self.h.base()));
                h != ring.one() && power(&h, &prime.shifted_down(k)) == ring.one()
            })
        })
    }

    /// A Joye-Libert ciphertext.
    pub(crate) fn encrypt(&self, message: &Integer, randomness: &Integer) -> Element {
        power(&self.y[0], message) * self.h.power(randomness)
    }

    pub(crate) fn commit(&self, messages: &[Integer], randomness: &Integer) -> Element {
        let terms = self.bases.iter().zip(messages).map(|(base, message)| power(base, message));
        terms.fold(self.blinder.power(randomness), |product, term| product * term)
    }
}

impl SecretKey {
    /// Departure: the paper samples y and h independently, and then nobody knows the witness of
    /// proof E.3. Here both are powers of one non-residue.
    pub fn new(params: Params, primes: Primes, rng: &mut impl CryptoRng) -> Self {
        let ring = Ring::new(&primes.p.times(&primes.q)).expect("the primes are odd");
        let is_non_residue = |x: &Element| {
            [&primes.p, &primes.q].into_iter().all(|prime| {
                let field = Ring::new(prime).expect("the primes are odd");
                power(&field.reduce(&lift(x)), &prime.shifted_down(1)) != field.one()
            })
        };
        let root = std::iter::repeat_with(|| ring.random(rng))
            .find(is_non_residue)
            .expect("it never ends");
        let h = FixedBase::new(&squared(&root, params.k), params.widened(params.modulus_bits));
        let torsion =
            power(&root, &primes.p.shifted_down(params.k).times(&primes.q.shifted_down(1)));
        let logarithms =
            Vec::from_iter((0..params.bases()).map(|_| Integer::random(params.modulus_bits, rng)));
        let y = Vec::from_iter(logarithms.iter().map(|logarithm| h.power(logarithm) * &torsion));
        let decryptor = Decryptor::new(&params, &primes, &y[0]);
        Self { public: PublicKey::new(params, ring, h, y), primes, root, logarithms, decryptor }
    }

    /// Its public half.
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    /// The factors of its modulus.
    pub fn primes(&self) -> &Primes {
        &self.primes
    }

    /// The size of the secret key with its decryption tables, in bytes.
    pub fn stored_bytes(&self) -> usize {
        (2 + self.decryptor.entries()) * self.public.params.modulus_bits as usize / 16
    }
}
