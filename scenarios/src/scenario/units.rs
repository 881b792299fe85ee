//! Quantities with units. A bare number would be ambiguous, so only bytes may be one.

use serde_json::Value;
use uclab_runtime::registry::{Kind, parse_duration};

fn quantity(value: &Value, units: &[(&str, f64)]) -> Option<f64> {
    let text = value.as_str()?.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let (_, factor) = units.iter().find(|(name, _)| *name == unit.trim_start())?;
    Some((number.parse::<f64>().ok()? * factor).round())
}

/// In nanoseconds.
pub(super) fn duration(value: &Value) -> Result<u64, String> {
    let nanoseconds = parse_duration(value).map(|duration| duration.as_nanos() as u64);
    nanoseconds.ok_or_else(|| format!("give {}", Kind::Duration))
}

/// In bits per second, and 0 for no limit.
pub(super) fn bandwidth(value: &Value) -> Result<u64, String> {
    let units = [
        [("bps", 1.0), ("kbps", 1e3), ("Kbps", 1e3), ("Mbps", 1e6), ("Gbps", 1e9), ("Tbps", 1e12)],
        [
            ("bit/s", 1.0),
            ("kbit/s", 1e3),
            ("Kbit/s", 1e3),
            ("Mbit/s", 1e6),
            ("Gbit/s", 1e9),
            ("Tbit/s", 1e12),
        ],
    ];
    let help = r#"give bits per second (kbps, Mbps, Gbps), such as "1Gbps", or "unlimited""#;
    limit(value, quantity(value, units.as_flattened()), help)
}

/// In bytes, and 0 for no limit.
pub(super) fn window(value: &Value) -> Result<u64, String> {
    let units = [
        [("B", 1.0), ("kB", 1e3), ("KB", 1e3), ("MB", 1e6)],
        [("GB", 1e9), ("KiB", 1024.0), ("MiB", 1_048_576.0), ("GiB", 1_073_741_824.0)],
    ];
    let bytes = value.as_u64().map(|bytes| bytes as f64).or(quantity(value, units.as_flattened()));
    limit(value, bytes, r#"give bytes (B, kB, MB, KiB, MiB), such as "64KiB", or "unlimited""#)
}

fn limit(value: &Value, amount: Option<f64>, help: &str) -> Result<u64, String> {
    if *value == "unlimited" {
        return Ok(0);
    }
    amount
        .filter(|amount| (1.0..=1e18).contains(amount))
        .map(|a| a as u64)
        .ok_or_else(|| help.into())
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
        assert_eq!(window(&json!("64KiB")), Ok(65_536));
        for bad in [json!("0Mbps"), json!("1GBps"), json!("1GB/s"), json!(1000)] {
            assert!(bandwidth(&bad).is_err(), "{bad}");
        }
    }
}
