//! The servers, the threshold and the signers.

use uclab_primitives::sharing::Quorum;
use uclab_runtime::deployment::{Layout, Terms};
use uclab_runtime::load::scripted_requests;
use uclab_runtime::registry::{Factory, Invalid, Key, Kind, Settings, Spec};
use uclab_runtime::{Ctx, Env, Outputs, PartyId, Pending};

use crate::commit;
pub use crate::keygen::MAX_SERVERS;
use crate::keygen::{self, FKeyGen, KeyGen, KeyShare, Refresh, Sharing};
use crate::wire::Curve;

/// The kind of a key that lists servers.
pub const SERVER_LIST: Kind = Kind::Integers(1..=MAX_SERVERS);
const DEFAULT_SERVERS: u16 = 3;

const N: Key<Option<u16>> =
    Key::optional_integer("n", 1..=MAX_SERVERS).doc("Servers. Defaults to t, or to 3");
const T: Key<Option<u16>> =
    Key::optional_integer("t", 1..=MAX_SERVERS).doc("Servers needed to sign. Defaults to n");
const SIGNERS: Key<Option<Vec<u64>>> = Key::integers("signers", 1..=MAX_SERVERS)
    .doc("The t servers that sign. Defaults to the first t");
const REFRESH: Key<u64> = Key::integer("refresh", 0..=1 << 24, 0).doc(
    "After every so many signatures, renews the key shares and all that was set up. 0 is never",
);

/// Any t of n servers can sign, with a key in the group `G`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Committee<G: Curve> {
    /// The number of servers.
    pub n: u16,
    /// The threshold.
    pub t: u16,
    /// Those that sign, unless a request names others.
    pub signers: Quorum,
    keygen: Factory<FKeyGen<G>>,
    /// The requests between two refreshes, or 0.
    refresh_every: u64,
    refresh: Option<Refresh<G>>,
}

/// Declares `n`, `t`, `signers` and `refresh`, and key generation in `G`.
pub fn declare<G: Curve>(spec: Spec) -> Spec {
    spec.key(&N)
        .key(&T)
        .key(&SIGNERS)
        .key(&REFRESH)
        .one_time_phase("keygen")
        .phase("refresh")
        .with(keygen::declare::<G>)
        .lower_layer(commit::LAYER)
}

/// The key generation of a single server.
struct WholeKey;

impl<G: Curve> KeyGen<G> for WholeKey {
    fn generate(&self, ctx: Ctx) -> Pending<'_, KeyShare<G>> {
        Box::pin(async move { Ok(KeyShare::whole(ff::Field::random(&mut ctx.rng()))) })
    }
}

impl<G: Curve> Committee<G> {
    /// Server 1 alone.
    #[doc(hidden)]
    pub fn single() -> Self {
        let signers = Quorum::new(&[1], 1, 1).expect("server 1 exists");
        let keygen = Factory::<FKeyGen<G>>::new(|_| std::rc::Rc::new(WholeKey));
        Self { n: 1, t: 1, signers, keygen, refresh_every: 0, refresh: None }
    }

    /// Reads its keys, fills in their defaults, and plans the key generation.
    pub fn plan(settings: &mut Settings) -> Result<Self, Invalid> {
        const KEYGEN_BYTES_PER_PAIR: u64 = 8000;
        let (n, t) = (settings.read(&N), settings.read(&T));
        let n = n.or(t).unwrap_or(DEFAULT_SERVERS);
        let t = t.unwrap_or(n);
        if t > n {
            let cause = format!("the threshold t = {t} is greater than the n = {n} servers");
            return Err(T.invalid(cause, format!("lower t to {n}, or raise n to {t}")));
        }
        let signers = settings.read(&SIGNERS).unwrap_or_else(|| (1..=t.into()).collect());
        settings.fill(&N, n);
        settings.fill(&T, t);
        settings.fill(&SIGNERS, signers.clone());
        settings.memory(KEYGEN_BYTES_PER_PAIR * u64::from(n).pow(2));
        let (sharing, refresh_every) = (Sharing::new(t, n), settings.read(&REFRESH));
        Ok(Self {
            n,
            t,
            signers: quorum(&SIGNERS.path(), &signers, t, n)?,
            keygen: settings.resolve(&sharing)?,
            refresh_every,
            refresh: (refresh_every > 0).then(|| Refresh::plan(settings, sharing)).transpose()?,
        })
    }

    /// The number of requests that the script of a run makes, which is that under `key`.
    pub fn plan_requests(&self, settings: &Settings, key: &Key<u64>) -> u64 {
        let requests = scripted_requests(settings, key);
        if !settings.has_workload() && self.refresh.is_some() && self.refresh_every >= requests {
            settings.ignore(&REFRESH.path(), "the run ends before a refresh is due");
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

    /// The `keygen` phase.
    pub fn generate_key(&self, env: &mut Env) -> Outputs<KeyShare<G>> {
        let keygen = self.keygen.build(env);
        let keys =
            env.phase("keygen", &self.servers(), async |ctx| keygen.generate(ctx.clone()).await);
        env.keep_state(&keys);
        keys
    }

    /// The phase `refresh`, for the `key` that each server has in its state. `None` unless every
    /// honest server got a new share.
    pub fn refresh<State>(
        &self,
        env: &mut Env,
        states: &Outputs<State>,
        key: impl Fn(&State) -> Option<&KeyShare<G>>,
    ) -> Option<Outputs<KeyShare<G>>> {
        let old = states.select(&self.servers(), |state| key(state).cloned());
        let new = self.refresh.as_ref()?.run(env, &old);
        env.keep_state(&new);
        new.complete().then_some(new)
    }

    /// What a driver has to know about the servers.
    pub fn layout(&self) -> Layout {
        let mut layout = Layout::new(parties(&self.signers));
        layout.refresh_every = self.refresh_every;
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
        let setups = 1 + requests.checked_div(self.refresh_every).unwrap_or(0);
        setups * (4 + rounds) * n * n + requests * (rounds * t * t + 4 * t)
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
