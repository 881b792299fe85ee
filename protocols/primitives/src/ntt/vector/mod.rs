//! The twins of the portable transform, for processors that multiply several integers at once.
//!
//! The algorithm is written once, in `kernel.rs`. Each instruction set supplies a register type, a
//! width of limbs, and a multiplication.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod ifma;
#[cfg(target_arch = "x86_64")]
mod kernel;
#[cfg(test)]
mod tests;

use blstrs::Scalar;

use crate::Instructions;

/// A value of this type proves that the processor has the instructions that its code needs.
#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub(super) instructions: Instructions,
    /// The fewest coefficients that fill its registers.
    pub(super) min_size: usize,
    /// Its Montgomery radix is 2^(256 + this), so its twiddles must be doubled this many times.
    pub(super) extra_bits: u32,
    /// Takes the coefficients and the twiddles.
    evaluate: unsafe fn(&mut [Scalar], &[Scalar]),
}

impl Kernel {
    /// Those that this processor can run, from the slowest to the fastest.
    pub(super) fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        return [avx2::detect(), ifma::detect()].into_iter().flatten().collect();
        #[cfg(not(target_arch = "x86_64"))]
        Vec::new()
    }

    #[allow(unsafe_code, reason = "calls into code for processor features detected at run time")]
    pub(super) fn evaluate(self, coefficients: &mut [Scalar], twiddles: &[Scalar]) {
        // SAFETY: only `available` makes a kernel, and only if the processor has its features.
        unsafe { (self.evaluate)(coefficients, twiddles) }
    }
}
