//! A trace in the Chrome trace event format, which Perfetto opens. Each host is a process.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::{Value, json};
use uclab_runtime::sim::{PhaseReport, RunReport};
use uclab_runtime::trace::{Slice, Trace, Transfer};

use crate::results::FORMAT;

const PHASES_PROCESS: usize = 1;

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}

fn event(kind: &str, name: &str, process: usize, time: u64, more: Value) -> Value {
    let mut event = json!({ "ph": kind, "name": name, "pid": process, "tid": process, "ts": microseconds(time) });
    more.as_object().into_iter().flatten().for_each(|(key, value)| event[key] = value.clone());
    event
}

fn process(host: usize) -> usize {
    PHASES_PROCESS + 1 + host
}

/// Two events that may overlap others in their process.
fn stretch(name: &str, process: usize, times: [u64; 2], id: String, args: Value) -> [Value; 2] {
    let (start, end) =
        (json!({ "cat": "uclab", "id": id, "args": args }), json!({ "cat": "uclab", "id": id }));
    [event("b", name, process, times[0], start), event("e", name, process, times[1], end)]
}

fn transfer_events(trace: &Trace, position: usize, transfer: &Transfer) -> Vec<Value> {
    let Transfer { from, to, sent_ns, bytes, tampered, message, session, .. } = transfer;
    let args = json!({
        "to": trace.hosts[*to].name, "session": session, "bytes": bytes, "tampered": tampered,
        "dropped": transfer.arrived_ns.is_none(),
    });
    let times = [*sent_ns, transfer.arrived_ns.unwrap_or(*sent_ns)];
    stretch(message, process(*from), times, format!("message-{position}"), args).into()
}

fn phase_events(position: usize, phase: &PhaseReport) -> [Value; 2] {
    let times = [phase.start_ns, phase.start_ns.saturating_add(phase.latency_ns)];
    let args = json!({ "outcome": phase.outcome, "rounds": phase.rounds });
    stretch(&phase.name, PHASES_PROCESS, times, format!("phase-{position}"), args)
}

fn slice_events(run: &RunReport, trace: &Trace, position: usize, slice: &Slice) -> Vec<Value> {
    let (host, duration) = (process(slice.host), microseconds(slice.end_ns - slice.start_ns));
    let name = &run.phases[slice.phase].name;
    let mut events = vec![event("X", name, host, slice.start_ns, json!({ "dur": duration }))];
    if let Some(check) = &slice.abort {
        events.push(event("i", &format!("abort: {check}"), host, slice.end_ns, json!({})));
    }
    // An arrow from the sender's slice to the one that its message woke.
    if let Some(Transfer { message, sent_by, .. }) = slice.woken_by.map(|k| &trace.transfers[k])
        && let Some(sender) = sent_by.map(|k| &trace.slices[k])
    {
        let arrow = json!({ "cat": "wake", "id": position + 1, "bp": "e" });
        events.push(event("s", message, process(sender.host), sender.start_ns, arrow.clone()));
        events.push(event("f", message, host, slice.start_ns, arrow));
    }
    events
}

/// One event at a time, since all of them as values can take gigabytes.
pub(crate) fn write(run: &RunReport, trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    let name = |process, name: String| {
        event("M", "process_name", process, 0, json!({ "args": { "name": name } }))
    };
    let hosts = trace.hosts.iter().enumerate().map(|(k, host)| name(process(k), host.to_string()));
    let events = [name(PHASES_PROCESS, "phases".into())]
        .into_iter()
        .chain(hosts)
        .chain(run.phases.iter().enumerate().flat_map(|(k, phase)| phase_events(k, phase)))
        .chain(trace.slices.iter().enumerate().flat_map(|(k, s)| slice_events(run, trace, k, s)))
        .chain(trace.transfers.iter().enumerate().flat_map(|(k, t)| transfer_events(trace, k, t)));
    let about = json!({ "format": FORMAT, "seed": run.seed, "ideal": run.ideal });
    write!(out, r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":"#)?;
    serde_json::Serializer::new(&mut *out).collect_seq(events)?;
    out.write_all(b"}")
}
