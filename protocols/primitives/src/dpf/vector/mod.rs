//! The twins of [`super::prg::Ciphers`] for processors with AES instructions.
//!
//! The algorithm is written once, in `kernel.rs`. Each instruction set supplies a register type and
//! a few operations on it.

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod kernel;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::Subtree;
use super::prg::Node;
use super::sums::{CHUNK, Sums};
use crate::Instructions;

/// Grows a subtree into the nodes, and adds its leaves to the sums if there are any.
type Expand = unsafe fn(&Subtree, &mut [Node; CHUNK], Option<&mut Sums>);

/// A value of this type proves that the processor has the instructions that its code needs.
#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub(super) instructions: Instructions,
    expand: Expand,
}

impl Kernel {
    /// Those that this processor can run, from the slowest to the fastest.
    pub(super) fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        return x86::available();
        #[cfg(target_arch = "aarch64")]
        return arm::available();
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        Vec::new()
    }

    #[allow(unsafe_code, reason = "calls into code for processor features detected at run time")]
    pub(super) fn expand(
        self,
        subtree: &Subtree,
        nodes: &mut [Node; CHUNK],
        sums: Option<&mut Sums>,
    ) {
        // SAFETY: only `available` makes a kernel, and only if the processor has its features.
        unsafe { (self.expand)(subtree, nodes, sums) }
    }
}
