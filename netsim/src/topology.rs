use crate::Nanos;

/// Where hosts `0..hosts` are, and how far apart.
#[derive(Clone, Debug)]
pub struct Topology {
    site_of_host: Vec<usize>,
    round_trips: Vec<Vec<Nanos>>,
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
        Self { site_of_host, round_trips }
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
        if from < to { round_trip / 2 } else { round_trip.div_ceil(2) }
    }

    /// The longest between any two sites, or within one.
    pub fn longest_round_trip(&self) -> Nanos {
        self.round_trips.iter().flatten().copied().max().unwrap_or(0)
    }

    /// There and back again.
    pub fn round_trip(&self, a: usize, b: usize) -> Nanos {
        self.one_way(a, b).saturating_add(self.one_way(b, a))
    }
}
