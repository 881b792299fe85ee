//! What is signed: the variant, and attributes as random values, numbers or text.

use blstrs::{G2Projective, Scalar};
use ff::Field;
use rand_core::Rng as _;
use uclab_primitives::bbs::{PublicKey, Variant};
use uclab_primitives::ietf::{Context, Suite};
use uclab_runtime::Rng;
use uclab_runtime::registry::{Invalid, Key, Settings, Spec};

const MOST: u64 = 65_535;

pub(crate) const ATTRIBUTES: Key<usize> =
    Key::integer("attributes", 1..=MOST, 1).doc("Messages per signature");
const TEXTS: Key<Option<Vec<String>>> = Key::texts("texts")
    .doc("The attributes of every signature, in place of random ones. They set `attributes`");
const VARIANT: Key<&str> = Key::choice("variant", &["bbs+", "lean", "ietf"]).doc(
    "Signatures are (A, e, s), or (A, e) if lean; `ietf` is lean as the CFRG's BBS draft has it",
);
const SUITE: Key<&str> =
    Key::choice("suite", &["sha-256", "shake-256"]).doc("The hash of `ietf`, and of texts");
const HEADER: Key<Option<String>> =
    Key::text("header").doc("For `ietf`: what every signature is bound to. Empty by default");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.key(&ATTRIBUTES).key(&TEXTS).key(&VARIANT).key(&SUITE).key(&HEADER)
}

pub(crate) fn variant(settings: &Settings) -> Variant {
    if settings.read(&VARIANT) == "bbs+" { Variant::Plus } else { Variant::Lean }
}

pub(crate) fn is_ietf(settings: &Settings) -> bool {
    settings.read(&VARIANT) == "ietf"
}

fn suite(settings: &Settings) -> Suite {
    if settings.read(&SUITE) == "sha-256" { Suite::Sha256 } else { Suite::Shake256 }
}

pub(super) fn header(settings: &Settings) -> Vec<u8> {
    settings.read(&HEADER).unwrap_or_default().into_bytes()
}

pub(super) fn standard(settings: &Settings, key: G2Projective) -> Option<Context> {
    let count = settings.read(&ATTRIBUTES);
    is_ietf(settings)
        .then(|| Context::new(suite(settings), PublicKey::new(key), &header(settings), count))
}

/// Messages as scalars, and as the bytes that those are the hashes of, if they are.
#[derive(Clone)]
pub(crate) struct Attributes {
    pub(crate) scalars: Vec<Scalar>,
    pub(crate) octets: Vec<Vec<u8>>,
}

/// Makes a scenario's attributes.
pub(super) struct Source {
    count: usize,
    suite: Suite,
    is_ietf: bool,
    texts: Option<Attributes>,
}

impl Source {
    pub(super) fn plan(settings: &mut Settings) -> Result<Self, Invalid> {
        let texts =
            settings.read(&TEXTS).map(|texts| Vec::from_iter(texts.into_iter().map(Vec::from)));
        let mut count: usize = settings.read(&ATTRIBUTES);
        if let Some(listed) = texts.as_ref().map(Vec::len) {
            if !(1..=MOST as usize).contains(&listed) {
                let cause = format!("{listed} texts are listed, but uclab signs 1 to {MOST}");
                let help = r#"list at least one, which may be empty: texts = [""]"#;
                let help = if listed == 0 { help } else { "list fewer" };
                return Err(TEXTS.invalid(cause, help));
            }
            if count != 1 && count != listed {
                let cause =
                    format!("{listed} texts are listed, but a signature has {count} attributes");
                return Err(TEXTS.invalid(cause, "leave `attributes` out"));
            }
            count = listed;
            settings.fill(&ATTRIBUTES, count);
        }
        if is_ietf(settings) && settings.get("params.blind").is_some_and(|blind| blind != "none") {
            let cause = "the BBS draft has no blind issuance";
            return Err(Invalid::new(
                "params.blind",
                cause,
                r#"set variant = "lean", or blind = "none""#,
            ));
        }
        if is_ietf(settings) {
            settings.will_read(&HEADER.path());
        } else if texts.is_none() {
            settings.ignore(&SUITE.path(), "only `ietf` and `texts` hash attributes");
        }
        let source =
            Self { count, suite: suite(settings), is_ietf: is_ietf(settings), texts: None };
        Ok(Self { texts: texts.map(|texts| source.hashed(texts)), ..source })
    }

    fn hashed(&self, octets: Vec<Vec<u8>>) -> Attributes {
        Attributes {
            scalars: octets.iter().map(|message| self.suite.message(message)).collect(),
            octets,
        }
    }

    /// For `ietf`, a number stands for its decimal digits.
    pub(super) fn numbers(&self, numbers: Vec<u64>) -> Attributes {
        match self.is_ietf {
            true => self.hashed(numbers.iter().map(|number| number.to_string().into()).collect()),
            false => Attributes {
                scalars: numbers.into_iter().map(Scalar::from).collect(),
                octets: Vec::new(),
            },
        }
    }

    pub(super) fn draw(&self, rng: &mut Rng) -> Attributes {
        match &self.texts {
            Some(texts) => texts.clone(),
            None if self.is_ietf => self.hashed(
                (0..self.count)
                    .map(|_| [(); 4].map(|()| rng.next_u64().to_le_bytes()).concat())
                    .collect(),
            ),
            None => Attributes {
                scalars: (0..self.count).map(|_| Scalar::random(rng)).collect(),
                octets: Vec::new(),
            },
        }
    }
}
