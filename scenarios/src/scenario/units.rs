//! Quantities with units. A bare number would be ambiguous, so only bytes may be one.

use serde_json::Value;
use uclab_runtime::registry::{Kind, parse_duration};

use super::keys::is_word;

/// The number and its unit.
fn split(value: &Value) -> Option<(f64, &str)> {
    let text = value.as_str()?.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    Some((number.parse().ok()?, unit.trim_start()))
}

/// The factor of a unit's prefix, and the rest of the unit.
fn strip_prefix(unit: &str) -> (f64, &str) {
    let power = "kmgt".find(unit.chars().next().unwrap_or(' ').to_ascii_lowercase());
    match power.map(|power| (power as i32 + 1, &unit[1..])) {
        Some((power, rest)) if rest.starts_with(['i', 'I']) => (1024f64.powi(power), &rest[1..]),
        Some((power, rest)) => (1000f64.powi(power), rest),
        None => (1.0, unit),
    }
}

/// In nanoseconds.
pub(super) fn duration(value: &Value) -> Result<u64, String> {
    let nanoseconds = parse_duration(value).map(|duration| duration.as_nanos() as u64);
    nanoseconds.ok_or_else(|| match is_bare(value) {
        true => format!("the unit is missing; give {}", Kind::Duration),
        false => format!("give {}", Kind::Duration),
    })
}

/// A fraction up to `most`, which may be written as a percentage.
pub(super) fn share(most: f64) -> impl Fn(&Value) -> Result<f64, String> {
    move |value| {
        let percent = |text: &str| {
            Some(text.trim().strip_suffix('%')?.trim_end().parse::<f64>().ok()? / 100.0)
        };
        let share = value.as_f64().or_else(|| percent(value.as_str()?));
        let help = || format!(r#"give a share of up to {}%, such as "1%" or 0.01"#, 100.0 * most);
        share.filter(|share| (0.0..=most).contains(share)).ok_or_else(help)
    }
}

fn is_bare(value: &Value) -> bool {
    value.is_number() || value.as_str().is_some_and(|text| text.trim().parse::<f64>().is_ok())
}

/// In bits per second, and 0 for no limit.
pub(crate) fn bandwidth(value: &Value) -> Result<u64, String> {
    let help = r#"give a rate such as "1Gbps", "100 Mbit/s" or "125MB/s", or "unlimited""#;
    if is_bare(value) {
        return Err(format!("the unit is missing; {help}"));
    }
    let Some((number, unit)) = split(value) else { return limit(value, None, help) };
    let (factor, rest) = strip_prefix(unit);
    // Only mixed letter case tells b from B.
    let is_mixed = unit.contains(char::is_lowercase) && unit.contains(char::is_uppercase);
    let bits = match (rest, &*rest.to_lowercase()) {
        ("b/s", _) if is_mixed => Some(1.0),
        ("B/s", _) => Some(8.0),
        ("Bps", _) | (_, "b/s") => {
            return Err(format!("`{unit}` could mean bits or bytes; {help}"));
        }
        (_, "bps" | "bit/s" | "bits/s" | "bit") => Some(1.0),
        (_, "byte/s" | "bytes/s") => Some(8.0),
        _ => None,
    };
    limit(value, bits.map(|bits| bits * factor * number), help)
}

fn amount_of_bytes(value: &Value) -> Option<f64> {
    let with_unit = split(value).and_then(|(number, unit)| {
        let (factor, rest) = strip_prefix(unit);
        // `Mb` is megabits.
        (rest == "B" || unit == unit.to_lowercase() && rest == "b").then_some(number * factor)
    });
    value.as_u64().map(|bytes| bytes as f64).or(with_unit)
}

pub(super) fn bytes(value: &Value) -> Result<u64, String> {
    let bytes = amount_of_bytes(value).filter(|&bytes| bytes <= 1e18);
    let help = r#"give bytes (B, kB, MB, KiB, MiB), such as "1.5kB""#;
    bytes.map(|bytes| bytes.round() as u64).ok_or(help.into())
}

/// In bytes, and 0 for no limit.
pub(crate) fn window(value: &Value) -> Result<u64, String> {
    let help = r#"give bytes (B, kB, MB, KiB, MiB), such as "64KiB", or "unlimited""#;
    limit(value, amount_of_bytes(value), help)
}

fn limit(value: &Value, amount: Option<f64>, help: &str) -> Result<u64, String> {
    if is_word(value, "unlimited") {
        return Ok(0);
    }
    let amount = amount.map(f64::round).filter(|amount| (1.0..=1e18).contains(amount));
    amount.map(|amount| amount as u64).ok_or_else(|| help.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn units_are_exact_and_never_guessed() {
        for (text, nanoseconds) in
            [("146us", 146_000), ("0.3 ms", 300_000), ("1.001s", 1_001_000_000)]
        {
            assert_eq!(duration(&json!(text)), Ok(nanoseconds));
        }
        for bad in [json!(100), json!("100"), json!("-1ms"), json!("1,5ms"), json!("9999999s")] {
            assert!(duration(&bad).is_err(), "{bad}");
        }
        assert_eq!(bandwidth(&json!("2.5Gbps")), Ok(2_500_000_000));
        for gigabit in ["1 Gbit/s", "1gbps", "1GBPS", "1000Mb/s", "125MB/s", "0.125 GByte/s"] {
            assert_eq!(bandwidth(&json!(gigabit)), Ok(1_000_000_000), "{gigabit}");
        }
        assert!(window(&json!("1Mb")).is_err());
        assert_eq!(window(&json!("64KiB")), Ok(65_536));
        for bad in [json!("0Mbps"), json!("1GBps"), json!("1gb/s"), json!(1000)] {
            assert!(bandwidth(&bad).is_err(), "{bad}");
        }
    }
}
