//! Named networks. A preset only gives defaults: every key that a scenario sets wins over it.

#[derive(Clone, Copy)]
pub(crate) struct Preset {
    pub(crate) name: &'static str,
    about: &'static str,
    pub(super) rtt: &'static str,
    pub(super) bandwidth: &'static str,
}

/// The round trips are those that Faust et al. add to their measurements, in section 6.3.
pub(crate) const PRESETS: &[Preset] = &[
    Preset { name: "lan", about: "One data centre", rtt: "0.3ms", bandwidth: "10Gbps" },
    Preset { name: "wan", about: "A uniform wide-area network", rtt: "100ms", bandwidth: "1Gbps" },
];

impl Preset {
    pub(crate) fn summary(&self) -> String {
        format!("{}: {} round trip, {}", self.about, self.rtt, self.bandwidth)
    }
}
