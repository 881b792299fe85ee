//! The servers, the threshold and the signers.

use uclab_primitives::sharing::Quorum;
use uclab_runtime::deployment::{Layout, Terms};
use uclab_runtime::load::scripted_requests;
use uclab_runtime::registry::{Invalid, Kind, Parameter, Settings, Spec};
use uclab_runtime::uc::Comparison;
use uclab_runtime::{Env, Outputs, PartyId};

use crate::keygen::{self, KeyShare};
use crate::wire::Curve;
use crate::{commit, zk};

/// The kind of a key that lists servers.
pub const SERVER_LIST: Kind = Kind::Integers(1..=MAX_SERVERS);
/// The largest n.
pub const MAX_SERVERS: u64 = 256;
const DEFAULT_SERVERS: u16 = 3;

/// Any t of n servers can sign.
#[non_exhaustive]
pub struct Committee {
    /// The number of servers.
    pub n: u16,
    /// The threshold.
    pub t: u16,
    /// Those that sign, unless a request names others.
    pub signers: Quorum,
    /// The requests between two refreshes, or 0.
    refresh: u64,
}

/// Declares `n`, `t` and `signers`, and key generation in `G`.
pub fn declare<G: Curve>(spec: Spec) -> Spec {
    let count = || Kind::Integer(1..=MAX_SERVERS);
    let signers = "The t servers that sign. Defaults to the first t";
    let refresh =
        "After every so many signatures, renews the key shares and all that was set up. 0 is never";
    spec.parameter(Parameter::new("n", count(), "Servers. Defaults to t, or to 3"))
        .parameter(Parameter::new("t", count(), "Servers needed to sign. Defaults to n"))
        .parameter(Parameter::new("signers", SERVER_LIST, signers))
        .parameter(Parameter::integer("refresh", 0..=1 << 24, 0, refresh))
        .one_time_phase("keygen")
        .phase("refresh")
        .with(keygen::declare::<G>)
}

impl Committee {
    /// Server 1 alone.
    #[doc(hidden)]
    pub fn single() -> Self {
        Self { n: 1, t: 1, refresh: 0, signers: Quorum::new(&[1], 1, 1).expect("server 1 exists") }
    }

    /// Reads its keys, and fills in their defaults.
    pub fn plan(settings: &mut Settings) -> Result<Self, Invalid> {
        let (n, t) = (settings.optional::<u16>("params.n"), settings.optional("params.t"));
        let n = n.or(t).unwrap_or(DEFAULT_SERVERS);
        let t = t.unwrap_or(n);
        if t > n {
            let cause = format!("the threshold t = {t} is greater than the n = {n} servers");
            return Err(Invalid::new(
                "params.t",
                cause,
                format!("lower t to {n}, or raise n to {t}"),
            ));
        }
        let signers =
            settings.integers("params.signers").unwrap_or_else(|| (1..=t.into()).collect());
        settings.set("params.n", n);
        settings.set("params.t", t);
        settings.set("params.signers", signers.clone());
        keygen::plan(settings);
        let refresh = settings.optional("params.refresh").unwrap_or(0);
        if refresh > 0 {
            zk::plan(settings);
        }
        Ok(Self { n, t, refresh, signers: quorum("params.signers", &signers, t, n)? })
    }

    /// The number of requests that the script of a run makes, which is that under `key`.
    pub fn plan_requests(&self, settings: &Settings, key: &str) -> u64 {
        let requests = scripted_requests(settings, key);
        if !settings.has_workload() && self.refresh > 0 && self.refresh >= requests {
            settings.ignore("params.refresh", "the run ends before a refresh is due");
        }
        requests
    }

    /// Servers `1..=n`.
    pub fn servers(&self) -> Vec<PartyId> {
        PartyId::servers(self.n)
    }

    /// Fewer than t servers may be corrupt, and the client.
    pub fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        corrupt.iter().filter(|party| party.number().is_some()).count() < self.t.into()
    }

    /// The worlds of the layers under every threshold protocol.
    pub fn comparison<G: Curve>(&self, layer: &str, settings: &Settings) -> Box<dyn Comparison> {
        match layer {
            "commit" => commit::comparison(settings, self.n),
            _ => keygen::comparison::<G>(settings, self.t, self.n),
        }
    }

    /// The `keygen` phase.
    pub fn generate_key<G: Curve>(
        &self,
        env: &mut Env,
        settings: &Settings,
    ) -> Outputs<KeyShare<G>> {
        let keygen = keygen::realize(env, settings, self.t);
        let keys =
            env.phase("keygen", &self.servers(), async |ctx| keygen.generate(ctx.clone()).await);
        env.keep_state(&keys);
        keys
    }

    /// The phase `refresh`, for the `key` that each server has in its state. `None` unless every
    /// honest server got a new share.
    pub fn refresh<G: Curve, State>(
        &self,
        env: &mut Env,
        settings: &Settings,
        states: &Outputs<State>,
        key: impl Fn(&State) -> Option<&KeyShare<G>>,
    ) -> Option<Outputs<KeyShare<G>>> {
        let old = states.select(&self.servers(), |state| key(state).cloned());
        let new = keygen::refresh(env, settings, self.t, &self.servers(), &old);
        env.keep_state(&new);
        new.complete().then_some(new)
    }

    /// What a driver has to know about the servers.
    pub fn layout(&self) -> Layout {
        let mut layout = Layout::new(parties(&self.signers));
        layout.refresh_every = self.refresh;
        layout
    }

    /// The signers that a driver has chosen.
    pub fn quorum(&self, terms: &Terms) -> Quorum {
        let numbers = Vec::from_iter(terms.signers.iter().filter_map(|signer| signer.number()));
        Quorum::new(&numbers, self.t.into(), self.n.into()).expect("a driver chooses t servers")
    }

    /// Roughly the messages of key generation, a setup, and `requests` with so many `rounds` among
    /// their signers.
    pub fn messages(&self, requests: u64, rounds: u64) -> u64 {
        let [n, t] = [self.n, self.t].map(u64::from);
        let setups = 1 + requests.checked_div(self.refresh).unwrap_or(0);
        setups * (4 + rounds) * n * n + requests * (rounds * t * t + 4 * t)
    }

    /// Roughly what key generation needs.
    pub fn memory(&self) -> u64 {
        8000 * u64::from(self.n).pow(2)
    }
}

/// The signer set in the scenario key `key`.
pub fn quorum(key: &str, signers: &[u64], t: u16, n: u16) -> Result<Quorum, Invalid> {
    let numbers: Vec<u16> = signers.iter().map(|&signer| signer as u16).collect();
    Quorum::new(&numbers, t.into(), n.into()).ok_or_else(|| {
        let repeated = (0..numbers.len()).find(|&i| numbers[..i].contains(&numbers[i]));
        let cause = match (repeated, numbers.iter().find(|&&signer| signer > n)) {
            (Some(i), _) => format!("signer {} is repeated", numbers[i]),
            (_, Some(signer)) => format!("there is no server {signer}, as n = {n}"),
            _ => format!("{} signers are listed, but t = {t}", numbers.len()),
        };
        let example: Vec<u16> = (1..=t).collect();
        Invalid::new(key, cause, format!("list {t} distinct servers out of 1 to {n}: {example:?}"))
    })
}

/// The servers in `signers`.
pub fn parties(signers: &Quorum) -> Vec<PartyId> {
    signers.parties().iter().copied().map(PartyId::server).collect()
}
