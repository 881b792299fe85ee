//! The instruction sets that kernels are written for, and the user's limit on them.

/// The environment variable that sets the limit.
const VARIABLE: &str = "UCLAB_CPU";

/// From the plainest to the widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Instructions {
    /// None of uclab's own choosing. The `aes` crate still uses what it finds.
    Portable,
    /// AES-NI, or the AES instructions of ARM.
    Aes,
    /// AVX2, and VAES on 256 bits.
    Avx2,
    /// IFMA, and VAES on 512 bits.
    Avx512,
}

impl Instructions {
    const ALL: [Self; 4] = [Self::Portable, Self::Aes, Self::Avx2, Self::Avx512];

    /// As `UCLAB_CPU` and results have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Aes => "aes",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// The widest that kernels may use. If `UCLAB_CPU` makes no sense, they are the portable ones.
    pub(crate) fn limit() -> Self {
        Self::allowed().unwrap_or(Self::Portable)
    }

    /// The widest that `UCLAB_CPU` allows, or what is wrong with that variable.
    pub fn allowed() -> Result<Self, String> {
        let value = std::env::var_os(VARIABLE).unwrap_or_default();
        let named = Self::ALL.into_iter().find(|own| value.eq_ignore_ascii_case(own.name()));
        named.or(value.is_empty().then_some(Self::Avx512)).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("{VARIABLE} is {value:?}, which is none of {names}")
        })
    }
}
