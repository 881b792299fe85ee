//! When a workload's requests come: `workload.rate` with its stages, or `workload.concurrency`.

use serde_json::Value;
use uclab_netsim::{Nanos, Topology};
use uclab_runtime::load::{Arrivals, Rate, RequestCost, Workload};

use super::keys::{Keys, choice, integer, list, number};
use super::units;
use crate::error::BadInput;

pub(super) const RATE: &str = "workload.rate";
pub(super) const CONCURRENCY: &str = "workload.concurrency";
pub(super) const ARRIVALS: &[&str] = &["poisson", "constant"];

const MOST_STAGES: usize = 1000;
const MOST_REQUESTS: f64 = 1e8;
const MOST_OPEN_REQUESTS: u64 = 100_000;

fn per_second(value: &Value) -> Result<f64, String> {
    let with_unit =
        value.as_str().and_then(|text| text.trim().strip_suffix("/s")?.trim().parse::<f64>().ok());
    number(1e7)(&with_unit.map_or(value.clone(), Value::from))
        .map_err(|help| help + ", of requests per second")
}

fn stage(value: &Value) -> Result<(Nanos, f64), String> {
    let help = r#"give each stage as { at = "5s", rate = 500 }"#;
    let table = value.as_object().filter(|table| table.len() == 2).ok_or(help)?;
    let (at, rate) = table.get("at").zip(table.get("rate")).ok_or(help)?;
    let is_pause = rate.as_f64() == Some(0.0) || rate == "0/s";
    Ok((units::duration(at)?, if is_pause { 0.0 } else { per_second(rate)? }))
}

fn rate(duration: Nanos) -> impl Fn(&Value) -> Result<Rate, String> {
    move |value| {
        if !value.is_array() {
            return per_second(value).map(Rate::steady);
        }
        let stages = list(stage)(value)?;
        // The first stage from the end on still says where the last ramp leads.
        if stages.iter().filter(|(at, _)| *at >= duration).count() > 1 {
            return Err(
                "its last stage has no effect; remove it, or raise workload.duration".into()
            );
        }
        let rate = (stages.len() <= MOST_STAGES).then(|| Rate::staged(stages)).flatten();
        let rate =
            rate.ok_or(format!("give 1 to {MOST_STAGES} stages, in the order of their times"))?;
        Some(rate)
            .filter(|rate| rate.peak_until(duration) > 0.0)
            .ok_or("no request ever comes".into())
    }
}

/// The key that says when requests come. Of the two, that from the higher layer counts.
pub(super) fn deciding_key(keys: &Keys) -> &'static str {
    if keys.rank(CONCURRENCY) > keys.rank(RATE) { CONCURRENCY } else { RATE }
}

/// With a fixed concurrency, the expected rate is left for [`settle`].
pub(super) fn read(keys: &mut Keys, duration: Nanos) -> Result<Arrivals, BadInput> {
    let ranks = [RATE, CONCURRENCY].map(|key| keys.rank(key));
    if ranks[0].is_some() && ranks[0] == ranks[1] {
        let cause = "`rate` and `concurrency` both say when requests come";
        return Err(keys.error(CONCURRENCY, cause, "keep one"));
    }
    if deciding_key(keys) == CONCURRENCY {
        keys.ignore("workload.arrivals", "a request comes whenever another has ended");
        keys.override_below("workload.arrivals", ranks[1]);
        keys.override_below(RATE, ranks[1]);
        let open = keys.need(CONCURRENCY, integer(1..=MOST_OPEN_REQUESTS), "")? as u32;
        return Ok(Arrivals::Concurrent { open, expected: Rate::steady(0.0) });
    }
    keys.override_below(CONCURRENCY, ranks[0]);
    let help = "add rate = 100, in requests per second; or concurrency = 10";
    let rate = keys.need(RATE, rate(duration), help)?;
    Ok(match keys.read_or("workload.arrivals", ARRIVALS[0], choice(ARRIVALS))? {
        "constant" => Arrivals::Constant(rate),
        _ => Arrivals::Poisson(rate),
    })
}

/// Guesses the rate that a fixed concurrency leads to, and refuses a workload that is too large.
/// The clients are the last hosts of `topology`. The fastest server has so many `cores`, and
/// multiplies computation by `scale`.
pub(super) fn settle(
    keys: &Keys,
    workload: &mut Workload,
    topology: &Topology,
    cost: RequestCost,
    (cores, scale): (u32, f64),
) -> Result<(), BadInput> {
    let servers = topology.hosts() - workload.clients.len();
    if let Arrivals::Concurrent { open, expected } = &mut workload.arrivals {
        let work = cost.computation as f64 * scale + cost.spent as f64;
        let capacity = 1e9 / work * f64::from(cores) * servers as f64 / cost.signers.max(1) as f64;
        // No request ends before its client has heard from enough servers, and they have worked.
        let requests_per_second = |client: usize| {
            let round_trip = |server| topology.round_trip(servers + client, server);
            let mut round_trips = Vec::from_iter((0..servers).map(round_trip));
            round_trips.sort_unstable();
            let farthest = round_trips.iter().take(cost.signers as usize).max();
            1e9 / (farthest.copied().unwrap_or(0) as f64 + work)
        };
        let rates = Vec::from_iter((0..workload.clients.len()).map(requests_per_second));
        let asked: f64 = rates.iter().cycle().take(*open as usize).sum();
        *expected = Rate::steady(asked.min(capacity).min(1e18));
    } else if workload.peak_rate() * workload.timeout as f64 / 1e9 > MOST_OPEN_REQUESTS as f64 {
        let cause = format!("more than {MOST_OPEN_REQUESTS} requests arrive within the timeout");
        return Err(keys.error(RATE, cause, "lower one of the two"));
    }
    if workload.expected_requests() > MOST_REQUESTS {
        let cause = format!("more than {MOST_REQUESTS} requests arrive within the duration");
        let help = "lower this or the duration; with a fixed concurrency, requests must take time";
        return Err(keys.error(deciding_key(keys), cause, help));
    }
    Ok(())
}
