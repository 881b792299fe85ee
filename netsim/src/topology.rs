use crate::Nanos;

/// What sets one host's access to the network apart from that of all others.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct HostLink {
    /// The bits per second of its uplink, or 0 for no limit.
    pub up: Option<u64>,
    /// The same for its downlink.
    pub down: Option<u64>,
    /// It is added once to whatever leaves the host, and once to whatever reaches it.
    pub delay: Nanos,
    /// The share of its packets that are lost, both ways.
    pub loss: Option<f64>,
}

/// Where hosts `0..hosts` are, how far apart, and how they differ.
#[derive(Clone, Debug)]
pub struct Topology {
    site_of_host: Vec<usize>,
    round_trips: Vec<Vec<Nanos>>,
    links: Vec<HostLink>,
}

impl Topology {
    /// Every two hosts are one `round_trip` apart.
    pub fn uniform(hosts: usize, round_trip: Nanos) -> Self {
        Self::placed(vec![0; hosts], vec![vec![round_trip]])
    }

    /// Host `h` is at site `site_of_host[h]`. A message from site `a` to site `b` travels for half
    /// of `round_trips[a][b]`; the diagonal is within a site.
    ///
    /// # Panics
    /// If the matrix is not square or lacks a host's site.
    pub fn placed(site_of_host: Vec<usize>, round_trips: Vec<Vec<Nanos>>) -> Self {
        let sites = round_trips.len();
        assert!(round_trips.iter().all(|row| row.len() == sites), "the matrix is not square");
        assert!(site_of_host.iter().all(|&site| site < sites), "a host's site has no row");
        Self { links: vec![HostLink::default(); site_of_host.len()], site_of_host, round_trips }
    }

    /// Gives each host a link of its own.
    ///
    /// # Panics
    /// Unless there is one for each.
    #[must_use]
    pub fn with_links(self, links: Vec<HostLink>) -> Self {
        assert_eq!(links.len(), self.hosts(), "one link per host");
        Self { links, ..self }
    }

    /// The bits per second of the uplink and the downlink of `host`, where others have `common`.
    /// Zero means no limit.
    pub fn rates(&self, host: usize, common: u64) -> [u64; 2] {
        let HostLink { up, down, .. } = self.links[host];
        [up.unwrap_or(common), down.unwrap_or(common)]
    }

    /// The lowest of all hosts' [rates](Self::rates), if any has a limit.
    pub fn lowest_rate(&self, common: u64) -> Option<u64> {
        (0..self.hosts()).flat_map(|host| self.rates(host, common)).filter(|&rate| rate > 0).min()
    }

    /// The chance that a packet is lost. It is `common` unless one of the two hosts has a loss of its
    /// own.
    pub fn loss(&self, from: usize, to: usize, common: f64) -> f64 {
        match [from, to].map(|host| self.links[host].loss) {
            [None, None] => common,
            [first, second] => 1.0 - (1.0 - first.unwrap_or(0.0)) * (1.0 - second.unwrap_or(0.0)),
        }
    }

    /// The number of hosts.
    pub fn hosts(&self) -> usize {
        self.site_of_host.len()
    }

    /// Each host's site, and the round trips between sites.
    #[doc(hidden)]
    pub fn round_trips(&self) -> (&[usize], &[Vec<Nanos>]) {
        (&self.site_of_host, &self.round_trips)
    }

    /// The propagation delay. An odd nanosecond goes to one direction, so that the two add up.
    pub fn one_way(&self, from: usize, to: usize) -> Nanos {
        let round_trip = self.round_trips[self.site_of_host[from]][self.site_of_host[to]];
        let path = if from < to { round_trip / 2 } else { round_trip.div_ceil(2) };
        path.saturating_add(self.links[from].delay).saturating_add(self.links[to].delay)
    }

    /// No round trip between two hosts is longer.
    pub fn longest_round_trip(&self) -> Nanos {
        let mut delays = Vec::from_iter(self.links.iter().map(|link| link.delay));
        delays.sort_unstable();
        let of_hosts = delays.iter().rev().take(2).fold(0, |sum, delay| delay.saturating_add(sum));
        let of_sites = self.round_trips.iter().flatten().copied().max().unwrap_or(0);
        of_sites.saturating_add(of_hosts.saturating_mul(2))
    }

    /// There and back again.
    pub fn round_trip(&self, a: usize, b: usize) -> Nanos {
        self.one_way(a, b).saturating_add(self.one_way(b, a))
    }
}
