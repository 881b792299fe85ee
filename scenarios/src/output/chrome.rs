//! A trace in the Chrome trace event format, which Perfetto opens. Each host is a process.

use std::io::{self, Write};

use serde_json::{Value, json};
use uclab_runtime::sim::RunReport;
use uclab_runtime::trace::{Trace, Transfer};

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

pub(crate) fn write(run: &RunReport, trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    let name = |process, name: String| {
        event("M", "process_name", process, 0, json!({ "args": { "name": name } }))
    };
    let mut events = vec![name(PHASES_PROCESS, "phases".into())];
    events
        .extend(trace.hosts.iter().enumerate().map(|(k, host)| name(process(k), host.to_string())));
    for (position, phase) in run.phases.iter().enumerate() {
        let times = [phase.start_ns, phase.start_ns.saturating_add(phase.latency_ns)];
        let args = json!({ "outcome": phase.outcome, "rounds": phase.rounds });
        events.extend(stretch(
            &phase.name,
            PHASES_PROCESS,
            times,
            format!("phase-{position}"),
            args,
        ));
    }
    for slice in &trace.slices {
        let (host, duration) = (process(slice.host), microseconds(slice.end_ns - slice.start_ns));
        events.push(event(
            "X",
            &run.phases[slice.phase].name,
            host,
            slice.start_ns,
            json!({ "dur": duration }),
        ));
        if let Some(check) = &slice.abort {
            events.push(event("i", &format!("abort: {check}"), host, slice.end_ns, json!({})));
        }
        // An arrow from the sender's slice to the one that its message woke.
        if let Some(position) = slice.woken_by
            && let transfer = &trace.transfers[position]
            && let Some(sender) = transfer.sent_by.map(|k| &trace.slices[k])
        {
            let arrow = json!({ "cat": "wake", "id": events.len(), "bp": "e" });
            events.push(event(
                "s",
                &transfer.message,
                process(sender.host),
                sender.start_ns,
                arrow.clone(),
            ));
            events.push(event("f", &transfer.message, host, slice.start_ns, arrow));
        }
    }
    events
        .extend(trace.transfers.iter().enumerate().flat_map(|(k, t)| transfer_events(trace, k, t)));
    let about = json!({ "format": FORMAT, "seed": run.seed, "ideal": run.ideal });
    serde_json::to_writer(
        out,
        &json!({ "displayTimeUnit": "ns", "otherData": about, "traceEvents": events }),
    )?;
    Ok(())
}
