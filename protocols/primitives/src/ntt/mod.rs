//! The negacyclic number-theoretic transform over the scalars of BLS12-381.
//!
//! It maps the ring `Z_p[X] / (X^N + 1)` to N copies of `Z_p`, so that one product in the ring
//! becomes N products of scalars.

mod vector;

use blstrs::Scalar;
use ff::{Field, PrimeField};

use crate::Instructions;
use vector::Kernel;

/// The transform for one size N.
pub struct Ntt {
    /// Powers of a primitive 2N-th root of unity, in bit-reversed order, scaled as the kernel needs.
    twiddles: Vec<Scalar>,
    root: Scalar,
    kernel: Option<Kernel>,
}

impl Ntt {
    /// `None` unless `size` is a power of two with `2 * size` dividing p - 1.
    pub fn new(size: usize) -> Option<Self> {
        Self::within(size, Instructions::limit())
    }

    /// The same, with no instructions wider than `limit`. All give the same values.
    pub fn within(size: usize, limit: Instructions) -> Option<Self> {
        let suits = |kernel: &Kernel| kernel.instructions <= limit && kernel.min_size <= size;
        let kernel = Kernel::available().into_iter().rfind(suits);
        let log_size = size.checked_ilog2().filter(|_| size.is_power_of_two())?;
        let root = Scalar::ROOT_OF_UNITY.pow_vartime([1 << Scalar::S.checked_sub(log_size + 1)?]);
        let mut twiddles = vec![Scalar::ZERO; size];
        let mut power = Scalar::from(1 << kernel.map_or(0, |kernel| kernel.extra_bits));
        for exponent in 0..size {
            twiddles[reverse_bits(exponent, log_size)] = power;
            power *= &root;
        }
        Some(Self { twiddles, root, kernel })
    }

    /// The instructions that it uses.
    pub fn instructions(&self) -> Instructions {
        self.kernel.map_or(Instructions::Portable, |kernel| kernel.instructions)
    }

    /// The root of `X^N + 1` at which [`Self::evaluate`] puts its value number `index`.
    pub fn point(&self, index: usize) -> Scalar {
        self.root.pow_vartime([2 * reverse_bits(index, self.twiddles.len().ilog2()) as u64 + 1])
    }

    /// Replaces N coefficients by the polynomial's values at the N roots.
    ///
    /// # Panics
    /// If there are not N of them.
    pub fn evaluate(&self, coefficients: &mut [Scalar]) {
        assert_eq!(coefficients.len(), self.twiddles.len());
        match self.kernel {
            Some(kernel) => kernel.evaluate(coefficients, &self.twiddles),
            None => self.split(coefficients, 1),
        }
    }

    /// Cooley-Tukey, depth first, so that the lower levels stay in cache.
    fn split(&self, values: &mut [Scalar], node: usize) {
        if values.len() == 1 {
            return;
        }
        let twiddle = &self.twiddles[node];
        let (low, high) = values.split_at_mut(values.len() / 2);
        for (low, high) in low.iter_mut().zip(high.iter_mut()) {
            let mut twisted = *high;
            twisted *= twiddle;
            *high = *low;
            *high -= &twisted;
            *low += &twisted;
        }
        self.split(low, 2 * node);
        self.split(high, 2 * node + 1);
    }
}

/// Reverses the lowest `width` bits.
pub(crate) fn reverse_bits(value: usize, width: u32) -> usize {
    value.reverse_bits().checked_shr(usize::BITS - width).unwrap_or(0)
}
