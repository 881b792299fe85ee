//! Quantities as text, to four significant digits.

use serde_json::Value;

fn scaled(amount: u64, step: f64, units: &[&str]) -> String {
    let (mut value, mut unit) = (amount as f64, 0);
    while value >= step && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    format!("{} {}", significant(value, unit > 0), units[unit])
}

/// A whole number unless it `has_fraction`.
pub(crate) fn significant(value: f64, has_fraction: bool) -> String {
    // From 9.9995 on, a value is rounded up to a further digit.
    let decimals = (3.0 - (value / 0.99995).log10().floor()).clamp(0.0, 12.0) as usize;
    format!("{value:.0$}", if has_fraction && value > 0.0 { decimals } else { 0 })
}

/// Without trailing zeros.
pub(crate) fn number(value: f64) -> String {
    format!("{value:.9}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub(crate) fn time(nanoseconds: u64) -> String {
    if nanoseconds == 0 { "0".into() } else { scaled(nanoseconds, 1e3, &["ns", "us", "ms", "s"]) }
}

pub(crate) fn bytes(bytes: u64) -> String {
    scaled(bytes, 1e3, &["B", "kB", "MB", "GB", "TB"])
}

pub(crate) fn memory(bytes: u64) -> String {
    scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

pub(crate) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A setting as one would say it: strings have no quotes.
pub(crate) fn value(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_keep_four_digits() {
        let times = [0, 999, 146_000, 101_534_000, 7_200_000_000_000].map(time);
        assert_eq!(times, ["0", "999 ns", "146.0 us", "101.5 ms", "7200 s"]);
        assert_eq!([99_994_000, 99_999_999].map(time), ["99.99 ms", "100.0 ms"]);
        assert_eq!([bytes(1500), memory(1 << 31)], ["1.500 kB", "2.000 GiB"]);
    }
}
