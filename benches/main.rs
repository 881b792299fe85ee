//! Benchmarks of whole protocols, as the meter sees them. Absolute times drift, so the summary at
//! the end gives each figure as a ratio to a floor or a peer from the same run.

mod bbs_peer;
mod earlier_build;
mod ecdsa_peer;
mod floors;
mod harness;
mod runs;
mod simulator_peers;

use std::time::Duration;

use criterion::Criterion;
use harness::{Figures, Reference};
use runs::cpu;
use serde_json::{Value, json};
use uclab_netsim::LinkLimits;

fn pcg(n: u32, noise: &str, log_batch: u32) -> Value {
    json!({
        "params.t": 2, "params.n": n, "params.batch": 1 << log_batch, "params.noise": noise,
        "realize.keygen": "ideal",
    })
}

/// One server's CPU time per presignature and peer.
fn expand(n: u32, noise: &str, log_batch: u32) -> Duration {
    cpu("tbbs", &pcg(n, noise, log_batch), "expand", &["1"]) / ((n - 1) << log_batch)
}

fn expansion(figures: &mut Figures) {
    for (noise, log_batch) in [("regular", 16), ("uniform", 12)] {
        let name = format!("expand/2-of-2, {noise}, 2^{log_batch}, per presignature");
        figures.measure(&name, &mut floors::aes_block(), || expand(2, noise, log_batch));
    }
    let mut two_of_two = Reference::new("2-of-2", || expand(2, "regular", 12));
    for n in [3, 5, 7] {
        let name = format!("expand/2-of-{n}, regular, 2^12, per presignature and peer");
        figures.measure(&name, &mut two_of_two, || expand(n, "regular", 12));
    }
    let wall = |threads| runs::expansion_wall(&pcg(2, "regular", 16), threads) / (2 << 16);
    let mut one_thread = Reference::new("one thread", move || wall(1));
    let name = "expand/two threads, 2-of-2, regular, 2^16, wall time per presignature";
    figures.measure(name, &mut one_thread, || wall(2));
    // What two busy cores give when they share no work at all.
    figures.measure("expand/the floor for two threads: two separate runs", &mut one_thread, || {
        std::thread::scope(|scope| {
            let other = scope.spawn(|| wall(1));
            (wall(1) + other.join().unwrap()) / 4
        })
    });
}

fn online_signing(figures: &mut Figures) {
    for (t, attributes) in [(2, 1), (30, 10), (2, 50)] {
        let settings = json!({
            "params.t": t, "params.attributes": attributes, "params.signatures": 10,
            "realize.keygen": "ideal", "realize.prep": "dealt",
        });
        let name = format!("sign/tbbs, t = {t}, k = {attributes}, one signer and the client");
        figures.measure(&name, &mut floors::pairing_check(), || {
            cpu("tbbs", &settings, "sign", &["1", "client"])
        });
    }
}

fn interactive(t: u16, profile: &str) -> Value {
    json!({
        "params.t": t, "params.profile": profile, "params.signatures": 10,
        "realize.keygen": "ideal", "realize.base_ot": "ideal",
    })
}

fn interactive_signing(figures: &mut Figures) {
    for t in [2, 5] {
        let mut signers = bbs_peer::Signers::new(t);
        let mut peer = Reference::new("the crate bbs_plus", move || signers.sign_once());
        for profile in ["paper", "hardened"] {
            let name = format!("sign/dkl23, {profile}, t = {t}, per server");
            figures.measure(&name, &mut peer, || {
                cpu("dkl23", &interactive(t, profile), "sign", &["1"])
            });
        }
    }
}

fn ecdsa(figures: &mut Figures) {
    let mut signers = ecdsa_peer::Signers::new();
    let mut peer = Reference::new("the crate dkls23", move || signers.sign_once());
    for (profile, party) in [("paper", "1"), ("paper", "2"), ("hardened", "1")] {
        let name = format!("sign/dkls19, {profile}, t = 2, party {party}");
        figures.measure(&name, &mut peer, || {
            cpu("dkls19", &interactive(2, profile), "sign", &[party])
        });
    }
}

fn homomorphic_multiplication(figures: &mut Figures) {
    let time = |multiplier: &str| {
        let settings = json!({
            "realize.mul": multiplier, "realize.key_proofs": "ideal", "params.profile": "paper",
        });
        cpu("mul", &settings, "multiply", &["1", "2"])
    };
    let mut paillier = Reference::new("Paillier", move || time("paillier"));
    figures.measure("multiply/jl, paper, both parties", &mut paillier, || time("jl"));
}

fn kernel(figures: &mut Figures) {
    // Like the peers, after a run that warms the caches and the allocator.
    let small = || [(); 2].map(|()| runs::kernel(64, 10, LinkLimits::default()))[1];
    let turmoils = [1, 10, 50, 100].map(simulator_peers::turmoil);
    for mut peer in [simulator_peers::madsim()].into_iter().chain(turmoils) {
        figures.measure(
            &format!("kernel/64 parties, per message, beside {}", peer.name),
            &mut peer,
            small,
        );
    }
    const GIGABIT: u64 = 1_000_000_000;
    let shared = LinkLimits::default().with_bandwidth(GIGABIT);
    for (parties, rounds, bandwidth) in [(64, 10, 0), (64, 10, GIGABIT), (1024, 2, GIGABIT)] {
        let links = LinkLimits::default().with_bandwidth(bandwidth);
        let mut flow = Reference::new("flow", move || runs::kernel(parties, rounds, links));
        let name = format!(
            "kernel/paced, {parties} parties {}, per message",
            if bandwidth == 0 { "without a limit" } else { "on shared bandwidth" }
        );
        figures.measure(&name, &mut flow, || runs::paced_kernel(parties, rounds, bandwidth));
    }
    let name = "kernel/1,024 parties on shared bandwidth, per message";
    figures
        .measure(name, &mut Reference::new("64 parties", small), || runs::kernel(1024, 2, shared));
}

fn main() {
    let mut figures = Figures::new(Criterion::default().sample_size(10).configure_from_args());
    expansion(&mut figures);
    online_signing(&mut figures);
    interactive_signing(&mut figures);
    ecdsa(&mut figures);
    homomorphic_multiplication(&mut figures);
    kernel(&mut figures);
    if let Some(earlier) = std::env::var_os("UCLAB_EARLIER") {
        earlier_build::compare(&mut figures, &earlier);
    }
    figures.summarize();
}
