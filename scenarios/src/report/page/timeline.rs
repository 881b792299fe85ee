//! One phase of a traced run: a lane per party, with its work, its messages and the critical path.

use std::collections::BTreeSet;

use maud::{Markup, html};
use uclab_runtime::sim::PhaseReport;
use uclab_runtime::trace::{Slice, Trace, Transfer};

use crate::output::format;
use crate::report::axis::Axis;
use crate::report::drawing::svg::{FONT, px};
use crate::results::metric::Metric;

const WIDTH: f64 = 880.0;
const LEFT: f64 = 110.0;
const RIGHT: f64 = WIDTH - 30.0;
/// Beyond this, only the messages that matter are drawn.
const MOST_MARKS: usize = 600;
const MOST_NAMED: usize = 12;
const ALARM: &str = "#d00000";
/// Those of the parts of a critical path. The first is that of computation.
const COLOURS: [&str; 4] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"];
const CRITICAL: &str = "#111";

struct Timeline<'a> {
    trace: &'a Trace,
    phase: &'a PhaseReport,
    /// The hosts that take part, from top to bottom.
    lanes: Vec<usize>,
    lane_height: f64,
    /// Over the nanoseconds since the phase's start.
    axis: Axis,
}

fn fate(transfer: &Transfer) -> Option<&'static str> {
    let altered = transfer.tampered.then_some("tampered");
    if transfer.arrived_ns.is_none() { Some("dropped") } else { altered }
}

/// The phase at `position` in its run.
pub(super) fn draw(trace: &Trace, position: usize, phase: &PhaseReport) -> Markup {
    let slices = Vec::from_iter(
        trace.slices.iter().enumerate().filter(|(_, slice)| slice.phase == position),
    );
    // Every abort is announced to every functionality, whether or not it takes part.
    let is_relevant = |t: &Transfer| {
        t.phase == position
            && (!trace.hosts[t.to].ideal || t.message != uclab_runtime::adversary::ABORT_NOTICE)
    };
    let transfers =
        Vec::from_iter(trace.transfers.iter().enumerate().filter(|(_, t)| is_relevant(t)));
    let hosts = slices
        .iter()
        .map(|(_, slice)| slice.host)
        .chain(transfers.iter().flat_map(|(_, t)| [t.from, t.to]));
    let lanes = Vec::from_iter(BTreeSet::from_iter(hosts));
    let ends = slices
        .iter()
        .map(|(_, slice)| slice.end_ns)
        .chain(transfers.iter().filter_map(|(_, t)| t.arrived_ns));
    let length = ends.max().unwrap_or(0).saturating_sub(phase.start_ns);
    let lane_height = (420.0 / lanes.len().max(1) as f64).clamp(12.0, 40.0);
    let timeline =
        Timeline { trace, phase, lanes, lane_height, axis: Axis::linear(0.0, length as f64, 1.0) };

    let meddling = transfers.iter().filter_map(|(_, t)| {
        Some(format!(
            "{} from {} to {} was {}",
            t.message,
            trace.hosts[t.from].name,
            trace.hosts[t.to].name,
            fate(t)?
        ))
    });
    let meddling = Vec::from_iter(meddling.take(MOST_NAMED));
    let path = phase.critical_path.clone().unwrap_or_default();
    let (on_path, carried) =
        (BTreeSet::from_iter(path.slices), BTreeSet::from_iter(path.transfers));
    let crowded = transfers.len().max(slices.len()) > MOST_MARKS;
    let matters = |k: &usize, t: &Transfer| carried.contains(k) || fate(t).is_some();
    let transfers = transfers.iter().filter(|(k, t)| !crowded || matters(k, t)).take(MOST_MARKS);
    let mut transfers = Vec::from_iter(transfers);
    // What matters is drawn last, on top.
    transfers.sort_by_key(|(k, t)| (fate(t).is_some(), carried.contains(k)));
    let slices = slices
        .iter()
        .filter(|(k, s)| !crowded || on_path.contains(k) || s.abort.is_some())
        .take(MOST_MARKS);
    let bottom = 10.0 + timeline.lanes.len() as f64 * lane_height;
    html! {
        div.scroll { svg.timeline role="img" width=(px(WIDTH)) viewBox={ "0 0 " (px(WIDTH)) " " (px(bottom + 26.0)) } font-family=(FONT) font-size="11" {
            title { "Timeline of " (phase.name) }
            (timeline.frame(bottom))
            @for (k, transfer) in transfers { (timeline.transfer(transfer, carried.contains(k))) }
            @for (k, slice) in slices { (timeline.slice(slice, on_path.contains(k))) }
        } }
        @if crowded { p.note { "There are too many messages to draw: this is the critical path, and what went wrong." } }
        @if !meddling.is_empty() { p.note.alarm { (meddling.join("; ")) "." } }
        (split(phase))
    }
}

impl Timeline<'_> {
    fn x(&self, time: u64) -> f64 {
        LEFT + self.axis.fraction(time.saturating_sub(self.phase.start_ns) as f64) * (RIGHT - LEFT)
    }

    fn y(&self, host: usize) -> f64 {
        10.0 + (self.lanes.binary_search(&host).unwrap_or(0) as f64 + 0.5) * self.lane_height
    }

    fn frame(&self, bottom: f64) -> Markup {
        html! {
            @for &(tick, _) in &self.axis.ticks {
                @let x = px(self.x(self.phase.start_ns.saturating_add(tick as u64)));
                path d={ "M" (x) " 6V" (px(bottom)) } stroke="#eee" {}
                text x=(x) y=(px(bottom + 15.0)) text-anchor="middle" { (format::time(tick as u64)) }
            }
            @for &host in &self.lanes {
                path d={ "M" (px(LEFT)) " " (px(self.y(host))) "H" (px(RIGHT)) } stroke="#ccc" {}
                text x=(px(LEFT - 10.0)) y=(px(self.y(host) + 4.0)) text-anchor="end"
                    fill=[self.trace.hosts[host].corrupt.then_some(ALARM)] { (self.trace.hosts[host]) }
            }
        }
    }

    fn transfer(&self, transfer: &Transfer, is_critical: bool) -> Markup {
        let (x, y, target) = (self.x(transfer.sent_ns), self.y(transfer.from), self.y(transfer.to));
        let stub = [x + 14.0, y + 12f64.copysign(target - y)];
        let (end, fate) =
            (transfer.arrived_ns.map_or(stub, |at| [self.x(at), target]), fate(transfer));
        let colour = if fate.is_some() {
            ALARM
        } else if is_critical {
            CRITICAL
        } else {
            "#9ab"
        };
        html! {
            path class=[fate] d={ "M" (px(x)) " " (px(y)) "L" (px(end[0])) " " (px(end[1])) } stroke=(colour)
                stroke-width=(if is_critical { 2.2 } else { 1.0 }) stroke-dasharray=[fate.map(|_| "5 3")] {
                title { (transfer.message) " in " (transfer.session) ", " (format::bytes(transfer.bytes)) }
            }
        }
    }

    fn slice(&self, slice: &Slice, is_critical: bool) -> Markup {
        let (start, end, y) = (self.x(slice.start_ns), self.x(slice.end_ns), self.y(slice.host));
        let height = self.lane_height.min(24.0) / 2.0;
        html! {
            rect x=(px(start - 0.75)) y=(px(y - height / 2.0)) width=(px(end - start + 1.5)) height=(px(height))
                fill=(COLOURS[0]) stroke=[is_critical.then_some(CRITICAL)] {
                title { "computes for " (format::time(slice.end_ns - slice.start_ns)) }
            }
            @if let Some(check) = &slice.abort {
                path.abort d={ "M" (px(end - 5.0)) " " (px(y - 5.0)) "l10 10m0-10l-10 10" } stroke=(ALARM) stroke-width="2.5" {}
                text x=(px(end)) y=(px(y - 9.0)) text-anchor=(if end > WIDTH / 2.0 { "end" } else { "start" }) fill=(ALARM) {
                    "abort: " (check)
                }
            }
        }
    }
}

/// The critical path's parts, as one bar.
fn split(phase: &PhaseReport) -> Markup {
    let parts = Metric::path_parts().into_iter().zip(COLOURS);
    let parts = Vec::from_iter(
        parts.filter_map(|(part, colour)| Some((part.of(phase)?, part.title, colour))),
    );
    html! {
        div.bar { @for (time, name, colour) in &parts {
            span style={ "flex:" (time) ";background:" (colour) } title=(name) {}
        } }
        p.note { "Critical path, " (format::time(phase.latency_ns)) ": "
            @for (time, name, colour) in &parts {
                span.key style={ "background:" (colour) } {} (name) " " (format::time(*time)) " "
            }
        }
    }
}
