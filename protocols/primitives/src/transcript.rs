use ff::PrimeField;
use group::GroupEncoding;
use rand_chacha::ChaCha20Rng;
use rand_core::SeedableRng;

/// The random oracle: BLAKE3 over a domain and a list of fields.
///
/// Every field is framed with its length, so that no two lists hash alike.
#[derive(Clone)]
pub struct Transcript(blake3::Hasher);

impl Transcript {
    /// Starts a transcript. Each use of the oracle has a `domain` of its own.
    pub fn new(domain: &'static str) -> Self {
        Self(blake3::Hasher::new()).bytes(b"uclab").bytes(domain.as_bytes())
    }

    /// Appends a byte string.
    #[must_use]
    pub fn bytes(mut self, field: &[u8]) -> Self {
        self.0.update(&(field.len() as u64).to_le_bytes()).update(field);
        self
    }

    /// Appends a number.
    #[must_use]
    pub fn number(self, field: u64) -> Self {
        self.bytes(&field.to_le_bytes())
    }

    /// Appends a field element.
    #[must_use]
    pub fn scalar(self, field: &impl PrimeField) -> Self {
        self.bytes(field.to_repr().as_ref())
    }

    /// Appends a group element.
    #[must_use]
    pub fn point(self, field: &impl GroupEncoding) -> Self {
        self.bytes(field.to_bytes().as_ref())
    }

    /// The oracle's answer.
    pub fn digest(&self) -> [u8; 32] {
        self.0.finalize().into()
    }

    /// The oracle's answer, stretched to any length.
    pub fn rng(&self) -> ChaCha20Rng {
        ChaCha20Rng::from_seed(self.digest())
    }

    /// The oracle's answer, as a uniform field element.
    pub fn challenge<F: PrimeField>(&self) -> F {
        F::random(&mut self.rng())
    }
}
