//! The same exchanges over the kernel's TCP and in the model.

use std::io;
use std::time::Duration;

use uclab_netsim::{Access, Nanos, PacedNetwork, Protocol, Topology, Transport};

use crate::hosts;
use crate::relay::{self, Links};

/// Hosts, milliseconds of round trip, and Mbit/s.
const NETWORKS: [(u8, u64, u64); 4] = [(2, 20, 100), (2, 100, 100), (4, 20, 100), (3, 100, 100)];
const SIZES: [usize; 5] = [1000, 10_000, 100_000, 1_000_000, 10_000_000];
const SAMPLES: usize = 3;
/// Enough for Linux to have halved any window to its first size.
const IDLE: Duration = Duration::from_millis(3500);

/// The pauses before the first exchange, one that follows it, and one after idling. Each is long
/// enough for the last acknowledgements.
fn pauses(links: Links) -> [Duration; 3] {
    [Duration::ZERO, links.round_trip / 2 + Duration::from_millis(50), IDLE]
}

/// The medians over a few connections: the kernel's times jump when HyStart mistakes noise for a queue.
fn measure(hosts: u8, links: Links, bytes: usize) -> io::Result<[Duration; 3]> {
    let mut samples = Vec::new();
    for _ in 0..SAMPLES {
        let ends = hosts::connect(hosts)?;
        samples.push(pauses(links).map(|pause| {
            std::thread::sleep(pause);
            hosts::exchange(&ends, bytes)
        }));
    }
    Ok([0, 1, 2].map(|kind| {
        *Vec::from_iter(samples.iter().map(|times| times[kind])).select_nth_unstable(SAMPLES / 2).1
    }))
}

fn predict(hosts: usize, links: Links, bytes: usize) -> [Duration; 3] {
    let nanos = |time: Duration| time.as_nanos() as Nanos;
    let (mut access, tcp) = (Access::default(), Protocol::Tcp { nagle: false });
    (access.bandwidth, access.queue) = (links.bits_per_second, nanos(relay::QUEUE));
    let topology = Topology::uniform(hosts, nanos(links.round_trip));
    let mut network = PacedNetwork::new(topology, access, tcp, tcp.default_window(), true, 0);
    let (mut last_arrival, mut now) = (0, 0);
    pauses(links).map(|pause| {
        let start = now.max(last_arrival + nanos(pause));
        for (from, to) in (0..hosts * hosts).map(|k| (k / hosts, k % hosts)).filter(|(a, b)| a != b)
        {
            network.send(start, from, to, bytes as u64, ());
        }
        while let Some(next) = network.next_time() {
            now = next;
            last_arrival = network.step().map_or(last_arrival, |()| now);
        }
        Duration::from_nanos(last_arrival - start)
    })
}

/// Prints a Markdown table of the kernel's times, each with the model's error.
pub fn print() -> io::Result<()> {
    let links = |(_, milliseconds, megabits)| Links {
        round_trip: Duration::from_millis(milliseconds),
        bits_per_second: megabits * 1_000_000,
    };
    let relay = relay::start(links(NETWORKS[0]))?;
    println!(
        "| hosts | round trip | bytes | first | later | after idling |\n|---|---|---|---|---|---|"
    );
    for network @ (hosts, milliseconds, _) in NETWORKS {
        *relay.lock().expect("no holder panics") = links(network);
        for bytes in SIZES {
            let (real, model) = (
                measure(hosts, links(network), bytes)?,
                predict(hosts.into(), links(network), bytes),
            );
            let cell = |k: usize| {
                let error = 100.0 * (model[k].div_duration_f64(real[k]) - 1.0);
                format!("{:.1} ms, {error:+.0}%", 1e3 * real[k].as_secs_f64())
            };
            println!(
                "| {hosts} | {milliseconds} ms | {bytes} | {} |",
                [0, 1, 2].map(cell).join(" | ")
            );
        }
    }
    Ok(())
}
