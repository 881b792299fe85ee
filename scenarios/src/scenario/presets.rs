//! Named networks. A preset only gives defaults: every key that a scenario sets wins over it.

#[derive(Clone, Copy)]
pub(crate) struct Preset {
    pub(crate) name: &'static str,
    about: &'static str,
    pub(super) distances: Distances,
    pub(super) bandwidth: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Distances {
    /// One round trip for all.
    Uniform(&'static str),
    /// Cloud regions, with a default placement.
    Cloud { servers: &'static [&'static str], client: &'static str },
}

/// Section 7 of DKL+23: 12 servers in four US regions, 13 in three European ones, and 7 more in the
/// US. It says that the 6th is the first on the west coast; the order beyond that is ours.
#[rustfmt::skip]
const DKL23_SERVERS: &[&str] = &[
    "us-east1", "us-east1", "us-east4", "us-east4", "us-central1", "us-west1",
    "us-east1", "us-east4", "us-central1", "us-central1", "us-west1", "us-west1",
    "europe-west1", "europe-west2", "europe-west4", "europe-west1", "europe-west2", "europe-west4",
    "europe-west1", "europe-west2", "europe-west4", "europe-west1", "europe-west2", "europe-west4",
    "europe-west1",
    "us-east1", "us-east4", "us-central1", "us-west1", "us-east1", "us-east4", "us-central1",
];

/// The uniform round trips are those that Faust et al. add to their measurements, in section 6.3.
pub(crate) const PRESETS: &[Preset] = &[
    Preset {
        name: "lan",
        about: "One data centre",
        distances: Distances::Uniform("0.3ms"),
        bandwidth: "10Gbps",
    },
    Preset {
        name: "wan",
        about: "A uniform wide-area network",
        distances: Distances::Uniform("100ms"),
        bandwidth: "1Gbps",
    },
    Preset {
        name: "cloud",
        about: "Cloud regions of your choice, by default on three continents",
        distances: Distances::Cloud {
            servers: &["us-east1", "europe-west1", "asia-northeast1"],
            client: "us-east1",
        },
        bandwidth: "1Gbps",
    },
    Preset {
        name: "dkl23-wan",
        about: "DKL+23's 32 servers: 12 in the US, 13 in Europe, 7 in the US",
        distances: Distances::Cloud { servers: DKL23_SERVERS, client: "us-east1" },
        bandwidth: "1Gbps",
    },
];

impl Preset {
    pub(crate) fn summary(&self) -> String {
        let distances = match self.distances {
            Distances::Uniform(round_trip) => format!("{round_trip} round trip"),
            Distances::Cloud { client, .. } => format!("client in {client}"),
        };
        format!("{}; {distances}, {}", self.about, self.bandwidth)
    }
}
