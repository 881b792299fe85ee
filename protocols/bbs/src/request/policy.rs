//! What a scenario says about blind issuance.

use blstrs::Scalar;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::PartyId;
use uclab_runtime::registry::{Invalid, Key, Settings, Spec};

use super::Records;
use crate::Committee;
use crate::committee::{self, MAX_SERVERS};

const HIDDEN: Key<Option<usize>> = Key::optional_integer("hidden", 0..=65_535)
    .doc("If blind, how many of the attributes are hidden, from the first on. Defaults to all");
const AUTHORITIES: Key<Option<Vec<u64>>> = Key::integers("authorities", 0..=MAX_SERVERS)
    .doc("If blind, per hidden attribute the one server that checks it, or 0 for none");

pub(super) fn declare(spec: Spec, modes: &'static [&str]) -> Spec {
    let blind =
        "What the servers do not see: `partial` hides attributes, `strong` the signature too";
    let blind = if modes.contains(&"strong") {
        blind
    } else {
        "`partial` hides attributes from the servers"
    };
    spec.key(&Key::choice("blind", modes).doc(blind)).key(&HIDDEN).key(&AUTHORITIES)
}

/// Which attributes are hidden, and who vouches for them.
#[derive(Clone)]
pub(crate) struct Policy {
    pub(crate) hidden: usize,
    pub(crate) in_the_clear: usize,
    /// For the first hidden attributes, a server's number or 0.
    authorities: Vec<u16>,
}

impl Policy {
    /// `None` if issuance is not blind.
    pub(crate) fn plan(
        settings: &mut Settings,
        committee: &Committee,
    ) -> Result<Option<Self>, Invalid> {
        if settings.get("params.blind").is_none_or(|blind| blind == "none") {
            return Ok(None);
        }
        let attributes: usize = settings.integer("params.attributes");
        let hidden = settings.read(&HIDDEN).unwrap_or(attributes);
        let Some(in_the_clear) = attributes.checked_sub(hidden) else {
            let cause = format!("{hidden} attributes are hidden, but there are only {attributes}");
            return Err(HIDDEN.invalid(cause, format!("set attributes = {hidden}")));
        };
        let authorities = settings.read(&AUTHORITIES).unwrap_or_default();
        if authorities.len() > hidden {
            let cause = format!(
                "{} authorities are listed for {hidden} hidden attributes",
                authorities.len()
            );
            return Err(AUTHORITIES.invalid(cause, "list at most one for each"));
        }
        settings.fill(&HIDDEN, hidden);
        settings.fill(&AUTHORITIES, authorities.clone());
        let policy = Self {
            hidden,
            in_the_clear,
            authorities: authorities.iter().map(|&a| a as u16).collect(),
        };
        policy.admit(&AUTHORITIES.path(), &committee.signers).map(|()| Some(policy))
    }

    /// Refuses the scenario's `key` unless every authority is among `signers`.
    pub(crate) fn admit(&self, key: &str, signers: &Quorum) -> Result<(), Invalid> {
        self.absent_authority(signers).map_or(Ok(()), |server| {
            let cause = format!("server {server} vouches for an attribute, but does not sign");
            Err(Invalid::new(key, cause, "make every authority a signer, for instance with t = n"))
        })
    }

    /// The servers that vouch for an attribute.
    pub(crate) fn authorities(&self) -> impl Iterator<Item = PartyId> {
        self.authorities.iter().copied().filter(|&authority| authority != 0).map(PartyId::server)
    }

    /// Without its authority among the signers, nobody would check an attribute.
    pub(super) fn absent_authority(&self, signers: &Quorum) -> Option<u16> {
        self.authorities.iter().copied().find(|&a| a != 0 && signers.position(a).is_none())
    }

    pub(crate) fn records(&self, server: PartyId, messages: &[Scalar]) -> Records {
        let vouched =
            self.authorities.iter().enumerate().filter(|(_, a)| PartyId::server(**a) == server);
        vouched.map(|(position, _)| (position, messages[position])).collect()
    }

    /// The signers that ask the same of the client, and so share a proof: each authority alone,
    /// and all others together.
    pub(super) fn audiences(&self, signers: &Quorum) -> Vec<Vec<PartyId>> {
        let is_authority =
            |party: &PartyId| party.number().is_some_and(|n| self.authorities.contains(&n));
        let (authorities, others): (Vec<_>, _) =
            committee::parties(signers).into_iter().partition(is_authority);
        let all = authorities.into_iter().map(|authority| vec![authority]).chain([others]);
        all.filter(|audience| !audience.is_empty()).collect()
    }
}
