//! The requests of a run: `params.signatures` like ones, or those scripted with `[[request]]`.

use std::time::Duration;

use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::{Invalid, Key, Kind, Parameter, Settings, Spec};
use uclab_runtime::{PartyId, Rng};

use super::attributes::{ATTRIBUTES, Attributes, Source};
use crate::Committee;
use crate::committee::{self, SERVER_LIST};
use crate::request::SignInput;
use crate::request::policy::Policy;

pub(super) const SIGNATURES: Key<u64> =
    Key::integer("signatures", 0..=1 << 24, 1).doc("Requests per run, one after another");

pub(super) fn declare(spec: Spec) -> Spec {
    const ANY: std::ops::RangeInclusive<u64> = 0..=u64::MAX;
    let at = "Starts this long after the last request without `at` did. Without it, a request \
        waits for all before it to end";
    let keys = [
        ("at", Kind::Duration, at),
        (
            "index",
            Kind::Integer(ANY),
            "The presignature or signature id. Defaults to its position, from 0",
        ),
        ("signers", SERVER_LIST, "Defaults to params.signers"),
        ("messages", Kind::Integers(ANY), "One number per attribute. Defaults to random scalars"),
        ("to.N.index", Kind::Integer(ANY), "What signer N is told instead"),
        ("to.N.signers", SERVER_LIST, "What signer N is told instead"),
        ("to.N.messages", Kind::Integers(ANY), "What signer N is told instead"),
    ];
    keys.into_iter()
        .fold(spec, |spec, (name, kind, about)| spec.request_key(Parameter::new(name, kind, about)))
}

/// What a table gives. The rest comes from the level above.
#[derive(Default)]
struct Fields {
    index: Option<u64>,
    signers: Option<Quorum>,
    messages: Option<Attributes>,
}

#[derive(Default)]
struct Scripted {
    at: Option<Duration>,
    fields: Fields,
    exceptions: Vec<(PartyId, Fields)>,
}

pub(crate) struct Script {
    count: usize,
    source: Source,
    signers: Quorum,
    scripted: Vec<Scripted>,
}

impl Fields {
    fn read(
        settings: &Settings,
        table: &str,
        committee: &Committee,
        source: &Source,
    ) -> Result<Self, Invalid> {
        let [index, signers, messages] =
            ["index", "signers", "messages"].map(|k| format!("{table}.{k}"));
        let attributes = settings.read(&ATTRIBUTES);
        let numbers = settings.integers(&messages);
        if let Some(count) = numbers.as_ref().map(Vec::len).filter(|&count| count != attributes) {
            let cause = format!("{count} messages are listed, but a signature has {attributes}");
            return Err(Invalid::new(&messages, cause, "list as many as params.attributes"));
        }
        let quorum = |list: Vec<u64>| committee::quorum(&signers, &list, committee.t, committee.n);
        Ok(Self {
            index: settings.optional(&index),
            signers: settings.integers(&signers).map(quorum).transpose()?,
            messages: numbers.map(|numbers| source.numbers(numbers)),
        })
    }

    fn over(&self, order: &SignInput) -> SignInput {
        let (messages, octets) = self
            .messages
            .as_ref()
            .map_or((&order.messages, &order.octets), |own| (&own.scalars, &own.octets));
        let signers = self.signers.as_ref().unwrap_or(&order.signers).clone();
        SignInput {
            octets: octets.clone(),
            ..SignInput::new(self.index.unwrap_or(order.index), signers, messages.clone())
        }
    }
}

impl Scripted {
    fn read(
        settings: &Settings,
        table: &str,
        committee: &Committee,
        policy: Option<&Policy>,
        source: &Source,
    ) -> Result<Self, Invalid> {
        let fields = Fields::read(settings, table, committee, source)?;
        let signers = fields.signers.as_ref().unwrap_or(&committee.signers);
        policy.map_or(Ok(()), |policy| policy.admit(&format!("{table}.signers"), signers))?;
        let mut exceptions = Vec::new();
        for number in settings.numbers_below(&format!("{table}.to")) {
            let table = format!("{table}.to.{number}");
            let refuse =
                |cause: String, help| Invalid::new(&format!("{table}.signers"), cause, help);
            let own = Fields::read(settings, &table, committee, source)?;
            let signs = |number: &u16| {
                own.signers.iter().chain([signers]).all(|s| s.position(*number).is_some())
            };
            let Some(server) = u16::try_from(number).ok().filter(signs) else {
                return Err(refuse(
                    format!("server {number} is not among the signers"),
                    "name one that is",
                ));
            };
            if policy.is_some() {
                return Err(refuse(
                    "a blind request is the same for all signers".into(),
                    "remove `to`",
                ));
            }
            exceptions.push((PartyId::server(server), own));
        }
        Ok(Self { at: settings.duration(&format!("{table}.at")), fields, exceptions })
    }
}

impl Script {
    pub(super) fn plan(
        settings: &mut Settings,
        committee: &Committee,
        policy: Option<&Policy>,
        source: Source,
    ) -> Result<Self, Invalid> {
        let read = |number| {
            Scripted::read(settings, &format!("request.{number}"), committee, policy, &source)
        };
        let scripted: Vec<_> =
            settings.numbers_below("request").into_iter().map(read).collect::<Result<_, _>>()?;
        let count = settings.read(&SIGNATURES) as usize;
        if !scripted.is_empty() {
            if count != 1 && count != scripted.len() {
                let cause = format!(
                    "{count} signatures are asked for, but {} are scripted",
                    scripted.len()
                );
                return Err(SIGNATURES.invalid(cause, "leave `signatures` out"));
            }
            settings.fill(&SIGNATURES, scripted.len());
        }
        Ok(Self {
            count: committee.plan_requests(settings, &SIGNATURES) as usize,
            source,
            signers: committee.signers.clone(),
            scripted,
        })
    }

    /// The orders, in groups that run at the same time.
    pub(crate) fn groups(&self, mut rng: Rng) -> impl Iterator<Item = Vec<SignInput>> {
        let joins_the_last =
            |k: usize| self.scripted.get(k).is_some_and(|request| request.at.is_some());
        (0..self.count).filter(move |&k| k == 0 || !joins_the_last(k)).map(move |first| {
            let group = (first..).take_while(|&k| k == first || joins_the_last(k));
            group.map(|position| self.order(position, &mut rng)).collect()
        })
    }

    pub(super) fn usual(&self, index: u64, signers: Quorum, rng: &mut Rng) -> SignInput {
        let Attributes { scalars, octets } = self.source.draw(rng);
        SignInput { octets, ..SignInput::new(index, signers, scalars) }
    }

    /// The number of requests.
    pub(crate) fn count(&self) -> u64 {
        self.count as u64
    }

    fn order(&self, position: usize, rng: &mut Rng) -> SignInput {
        let usual = self.usual(position as u64, self.signers.clone(), rng);
        let Some(Scripted { at, fields, exceptions }) = self.scripted.get(position) else {
            return usual;
        };
        let order = fields.over(&usual);
        let exceptions =
            exceptions.iter().map(|(party, fields)| (*party, fields.over(&order))).collect();
        SignInput { offset: at.unwrap_or_default(), exceptions, ..order }
    }
}
