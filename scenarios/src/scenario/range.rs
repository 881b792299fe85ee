//! The range of a sweep: `{ from, to }`, both included, with a `step` to add or a `factor` to
//! multiply by.

use serde_json::Value;

use super::units;
use crate::error::{BadInput, Place};
use crate::output::format;

/// Reads one kind of quantity, in that kind's smallest unit.
type Measure = fn(&Value) -> Option<f64>;

const MEASURES: [Measure; 6] = [
    Value::as_f64,
    |value| units::duration(value).ok().map(|nanoseconds| nanoseconds as f64),
    |value| units::bandwidth(value).ok().filter(|&bits| bits > 0).map(|bits| bits as f64),
    |value| units::window(value).ok().filter(|&bytes| bytes > 0).map(|bytes| bytes as f64),
    |value| units::share(1.0)(value).ok(),
    |value| value.as_str()?.trim().strip_suffix("/s")?.trim().parse().ok(),
];

/// Rounding errors must not drop the last value.
const TOLERANCE: f64 = 1.0 + 1e-12;

/// The first `most` values of the range in `table`.
pub(super) fn values(table: &Value, most: usize, place: &Place) -> Result<Vec<Value>, BadInput> {
    let help = r#"write { from = 2, to = 30 }, or { from = "10ms", to = "50ms", step = "20ms" }; `factor = 2` may stand in place of `step`"#;
    let values = Range::read(table).and_then(|range| {
        let mut of_quantities =
            MEASURES.into_iter().filter_map(|kind| range.quantities(kind, most));
        range.whole_numbers(most).or_else(|| of_quantities.next())
    });
    values.ok_or_else(|| place.error("this is not a range", help))
}

struct Range<'a> {
    from: &'a Value,
    to: &'a Value,
    step: Option<&'a Value>,
    factor: Option<&'a Value>,
}

impl<'a> Range<'a> {
    fn read(table: &'a Value) -> Option<Self> {
        let (step, factor) = (table.get("step"), table.get("factor"));
        let keys = 2 + usize::from(step.or(factor).is_some());
        let range = Self { from: table.get("from")?, to: table.get("to")?, step, factor };
        (table.as_object()?.len() == keys).then_some(range)
    }

    fn whole_numbers(&self, most: usize) -> Option<Vec<Value>> {
        let (from, to) = (self.from.as_u64()?, self.to.as_u64()?);
        let (step, factor) = match (self.step, self.factor) {
            (Some(step), _) => (step.as_u64().filter(|&step| step > 0)?, 1),
            (_, Some(factor)) => (0, factor.as_u64().filter(|&factor| factor > 1 && from > 0)?),
            _ => (1, 1),
        };
        let all = std::iter::successors(Some(from), |x| x.checked_mul(factor)?.checked_add(step));
        Some(all.take_while(|&x| x <= to).take(most).map(Value::from).collect())
    }

    /// The values in the unit of `from`, or in that of `to` if `from` is a bare number.
    fn quantities(&self, measure: Measure, most: usize) -> Option<Vec<Value>> {
        let (from, to) = (measure(self.from)?, measure(self.to)?);
        let (step, factor) = match (self.step, self.factor) {
            (Some(step), _) => (measure(step).filter(|&step| step > 0.0)?, 1.0),
            (_, Some(factor)) => (0.0, factor.as_f64().filter(|&f| f > 1.0 && from > 0.0)?),
            _ => return None,
        };
        let unit =
            self.from.as_str().or(self.to.as_str()).map(|text| {
                text.trim().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.')
            });
        let per_unit = unit.map_or(Some(1.0), |unit| measure(&format!("1{unit}").into()))?;
        let amounts = (0..most as i32).map(|k| from * factor.powi(k) + f64::from(k) * step);
        let written = |amount: f64| {
            let number = format::number(amount / per_unit);
            unit.map_or_else(|| number.parse().ok(), |unit| Some(format!("{number}{unit}").into()))
        };
        amounts.take_while(|&amount| amount <= to * TOLERANCE).map(written).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listed(table: Value) -> Option<Value> {
        values(&table, 100, &Place::start("", String::new())).ok().map(Value::from)
    }

    #[test]
    fn every_kind_of_quantity_has_ranges() {
        for (from, to, step, expected) in [
            (json!(2), json!(7), json!(2), json!([2, 4, 6])),
            (json!(0.1), json!(0.3), json!(0.1), json!([0.1, 0.2, 0.3])),
            (json!("1ms"), json!("2ms"), json!("500us"), json!(["1ms", "1.5ms", "2ms"])),
            (json!(0), json!("2 s"), json!("1s"), json!(["0 s", "1 s", "2 s"])),
            (json!("500Mbps"), json!("1Gbps"), json!("0.5Gbps"), json!(["500Mbps", "1000Mbps"])),
            (json!("64KiB"), json!("128KiB"), json!("64KiB"), json!(["64KiB", "128KiB"])),
            (json!("0%"), json!("0.3%"), json!("0.1%"), json!(["0%", "0.1%", "0.2%", "0.3%"])),
            (json!("10/s"), json!("20/s"), json!("10/s"), json!(["10/s", "20/s"])),
        ] {
            assert_eq!(listed(json!({ "from": from, "to": to, "step": step })), Some(expected));
        }
        let doubling = json!({ "from": "1ms", "to": "5ms", "factor": 2 });
        assert_eq!(listed(doubling), Some(json!(["1ms", "2ms", "4ms"])));
    }

    #[test]
    fn a_range_that_is_unclear_or_endless_is_refused() {
        for table in [
            json!({ "from": "1ms", "to": "5ms" }),
            json!({ "from": "1ms", "to": "5Mbps", "step": "1ms" }),
            json!({ "from": "1ms", "to": "5ms", "step": "0ms" }),
            json!({ "from": 0, "to": 8, "factor": 2 }),
            json!({ "from": 1, "to": 8, "factor": 2, "step": 1 }),
            json!({ "from": 1, "to": 8, "by": 2 }),
        ] {
            assert_eq!(listed(table.clone()), None, "{table}");
        }
    }
}
