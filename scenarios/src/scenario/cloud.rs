//! Round trips between Google Cloud's regions, from their coordinates.
//!
//! Traffic takes the shortest path over great circles within a continent and over a few cables
//! between continents. The constants are fitted to the pings that the Skyplane project measured in
//! 2022; see docs/model.md.

use std::sync::LazyLock;

use super::matrix::Matrix;

const WITHIN_REGION_US: u64 = 280;
const BASE_MS: f64 = 5.0;
const MS_PER_KM: f64 = 0.0128;
const EARTH_RADIUS_KM: f64 = 6371.0;

pub(crate) struct Region {
    pub(crate) name: &'static str,
    pub(crate) city: &'static str,
    /// Regions of one area are linked directly.
    area: &'static str,
    /// Its latitude and longitude.
    at: [f64; 2],
}

const fn region(
    name: &'static str,
    city: &'static str,
    area: &'static str,
    at: [f64; 2],
) -> Region {
    Region { name, city, area, at }
}

pub(crate) const REGIONS: &[Region] = &[
    region("us-east1", "South Carolina", "North America", [33.20, -80.01]),
    region("us-east4", "Northern Virginia", "North America", [39.04, -77.49]),
    region("us-central1", "Iowa", "North America", [41.26, -95.86]),
    region("us-west1", "Oregon", "North America", [45.59, -121.18]),
    region("us-west2", "Los Angeles", "North America", [34.05, -118.24]),
    region("northamerica-northeast1", "Montreal", "North America", [45.50, -73.57]),
    region("southamerica-east1", "Sao Paulo", "South America", [-23.55, -46.63]),
    region("europe-west1", "Belgium", "Europe", [50.45, 3.82]),
    region("europe-west2", "London", "Europe", [51.51, -0.13]),
    region("europe-west3", "Frankfurt", "Europe", [50.11, 8.68]),
    region("europe-west4", "Netherlands", "Europe", [53.44, 6.83]),
    region("europe-west6", "Zurich", "Europe", [47.38, 8.54]),
    region("europe-north1", "Finland", "Europe", [60.57, 27.20]),
    region("asia-east1", "Taiwan", "East Asia", [24.05, 120.52]),
    region("asia-east2", "Hong Kong", "East Asia", [22.32, 114.17]),
    region("asia-northeast1", "Tokyo", "East Asia", [35.68, 139.69]),
    region("asia-northeast2", "Osaka", "East Asia", [34.69, 135.50]),
    region("asia-southeast1", "Singapore", "East Asia", [1.35, 103.82]),
    region("asia-south1", "Mumbai", "India", [19.08, 72.88]),
    region("australia-southeast1", "Sydney", "Australia", [-33.87, 151.21]),
];

/// Each with the places that it passes, if it is far from a great circle.
const CABLES: &[([&str; 2], &[[f64; 2]])] = &[
    (["us-east4", "europe-west2"], &[]),
    (["us-east4", "southamerica-east1"], &[]),
    (["us-west1", "asia-northeast1"], &[]),
    (["us-west2", "australia-southeast1"], &[]),
    (["asia-northeast1", "australia-southeast1"], &[]),
    (["asia-southeast1", "australia-southeast1"], &[]),
    (["asia-southeast1", "asia-south1"], &[]),
    (["europe-west6", "asia-south1"], &[MARSEILLE, SUEZ, BAB_EL_MANDEB]),
];

const MARSEILLE: [f64; 2] = [43.30, 5.37];
const SUEZ: [f64; 2] = [29.97, 32.55];
const BAB_EL_MANDEB: [f64; 2] = [12.58, 43.33];

fn great_circle_km([a, b]: [[f64; 2]; 2]) -> f64 {
    let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let cosines = a[0].to_radians().cos() * b[0].to_radians().cos();
    let chord = haversine(a[0] - b[0]) + cosines * haversine(a[1] - b[1]);
    2.0 * EARTH_RADIUS_KM * chord.sqrt().asin()
}

fn direct_km(a: &Region, b: &Region) -> f64 {
    let along = |from: &Region, to: &Region| {
        let (_, places) = CABLES.iter().find(|(ends, _)| *ends == [from.name, to.name])?;
        let route = [&[from.at], *places, &[to.at]].concat();
        Some(route.windows(2).map(|leg| great_circle_km([leg[0], leg[1]])).sum())
    };
    match a.area == b.area {
        true => great_circle_km([a.at, b.at]),
        false => along(a, b).or(along(b, a)).unwrap_or(f64::INFINITY),
    }
}

pub(super) static MATRIX: LazyLock<Matrix> = LazyLock::new(matrix);

fn matrix() -> Matrix {
    let row = |a| Vec::from_iter(REGIONS.iter().map(|b| direct_km(a, b)));
    let mut km = Vec::from_iter(REGIONS.iter().map(row));
    let pairs = || (0..REGIONS.len()).flat_map(|a| (0..REGIONS.len()).map(move |b| (a, b)));
    for via in 0..REGIONS.len() {
        pairs().for_each(|(a, b)| km[a][b] = km[a][b].min(km[a][via] + km[via][b]));
    }
    let mut matrix = Matrix::new("the cloud regions");
    for (a, b) in pairs() {
        // Whole microseconds, so that the last bits of a platform's sine do not show.
        let apart = ((BASE_MS + MS_PER_KM * km[a][b]) * 1e3).round() as u64;
        matrix.insert(
            REGIONS[a].name,
            REGIONS[b].name,
            1000 * if a == b { WITHIN_REGION_US } else { apart },
        );
    }
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Place;
    use crate::scenario::matrix::Layout;

    #[test]
    fn europe_reaches_india_by_way_of_suez() {
        let round_trip = matrix().round_trip("europe-west3", "asia-south1").unwrap();
        assert!((110_000_000..135_000_000).contains(&round_trip));
    }

    /// The figures in docs/model.md.
    #[test]
    #[ignore = "needs Skyplane's round trips, as a CSV file named by UCLAB_CLOUD_RTT"]
    fn the_model_fits_the_measurements() {
        let path = std::env::var("UCLAB_CLOUD_RTT").unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        let premium =
            Vec::from_iter(text.lines().filter(|line| !line.contains("STANDARD"))).join("\n");
        let columns = Some(["src_region", "dst_region", "avg_rtt"].map(str::to_owned));
        let measured =
            Matrix::parse(&Place::start(&path, premium), &Layout { columns, one_way: None })
                .unwrap();
        // The measurements are from one zone of each region, such as `gcp:us-east1-b`.
        let zone =
            |region| measured.sites().find(|site| site.starts_with(&format!("gcp:{region}-")));
        let (model, mut errors) = (matrix(), Vec::new());
        for (a, b) in REGIONS.iter().flat_map(|a| REGIONS.iter().map(move |b| (a.name, b.name))) {
            let zones = zone(a).zip(zone(b)).filter(|_| a != b);
            let measured = zones.and_then(|(from, to)| measured.round_trip(from, to));
            errors.extend(measured.map(|measured| {
                100.0 * (model.round_trip(a, b).unwrap() as f64 / measured as f64 - 1.0).abs()
            }));
        }
        errors.sort_by(f64::total_cmp);
        let percentiles = [errors[errors.len() / 2], errors[errors.len() * 9 / 10]].map(f64::round);
        assert_eq!((errors.len(), percentiles), (342, [7.0, 27.0]));
    }
}
