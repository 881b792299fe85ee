//! Parties with links and machines of their own.

use serde_json::Value;

use crate::harness::{figure, phase, points, run};

const MS: u64 = 1_000_000;

#[test]
fn a_message_takes_the_slower_end_and_the_delays_of_both_in_every_model() {
    let scenario = "protocol = 'all-to-all'\nparams = { n = 2, size = 499_992 }\ncompute.mode = 'free'\n\
        network.rtt = '2ms'\nsweep.network.model = ['flow', 'paced', 'quic', 'live']\n\
        host = [{ parties = 'servers', delay = '1ms', down = '8Mbps' }, { parties = [2], delay = '3ms', up = '4Mbps' }]";
    let times = Vec::from_iter(
        points(scenario).iter().map(|point| figure(point, "exchange", "latency_ns")),
    );
    assert_eq!(times[0], (1000 + 1 + 1 + 3) * MS);
    // Headers add 5%, and the other direction's acknowledgements 2%.
    assert!(times[1..].iter().all(|&time| time > 1050 * MS), "{times:?}");
    assert!(times[1..3].iter().all(|&time| time < 1200 * MS), "{times:?}");
}

#[test]
fn loss_strikes_only_the_packets_of_its_host() {
    let latency = |lossy: u16| {
        let scenario = format!(
            "protocol = 'dkl23'\nparams = {{ n = 3, t = 2 }}\nrealize = {{ keygen = 'ideal', base_ot = 'ideal' }}\n\
             compute.mode = 'free'\nnetwork = {{ model = 'quic', rtt = '20ms' }}\nhost = [{{ parties = [{lossy}], loss = '10%' }}]"
        );
        figure(&points(&scenario)[0], "sign", "latency_ns")
    };
    assert!(latency(2) > 3 * latency(3));
}

#[test]
fn cores_are_each_hosts_own() {
    let load = |hosts: &str| -> Value {
        let scenario = format!(
            "protocol = 'constant'\nparams = {{ n = 2, service = '4ms' }}\ncompute.mode = 'free'\nnetwork.rtt = 0\n\
             workload = {{ rate = 100, arrivals = 'constant', duration = '1s' }}\nhost = [{hosts}]"
        );
        phase(&points(&scenario)[0], "load")["load"]["utilisation"]["1"].clone()
    };
    assert_eq!(
        [load("{ parties = [1], cores = 4 }"), load("{ parties = [2], cores = 4 }")],
        [0.1, 0.4]
    );
}

#[test]
fn scale_multiplies_one_hosts_time_simulated_and_live() {
    let scenario = "protocol = 'dkl23'\nparams.n = 2\nhost = [{ parties = [2], scale = 100 }]\nsweep.network.model = ['paced', 'live']";
    for point in points(scenario) {
        let cpu = ["1", "2"].map(|party| phase(&point, "sign")["cpu_ns"][party].as_u64().unwrap());
        assert!(
            cpu[1] > 10 * cpu[0] && figure(&point, "sign", "latency_ns") > cpu[1] / 2,
            "{cpu:?}"
        );
    }
}

#[test]
fn a_host_key_without_effect_is_refused() {
    for (keys, cause) in [
        ("host = [{ parties = [1] }]", "says nothing"),
        ("host = [{ parties = [4], up = '1Mbps' }]", "the parties are 1 to 3"),
        ("host = [{ parties = 'clients', up = '1Mbps' }]", "has no effect"),
        (
            "host = [{ parties = [1], up = '1Mbps' }, { parties = 'servers', up = '2Mbps' }]",
            "`host.1.up` has no effect",
        ),
        ("compute.mode = 'free'\nhost = [{ parties = [1], scale = 2 }]", "computation is free"),
        ("network.model = 'live'\nhost = [{ parties = [1], scale = 0.5 }]", "cannot be faster"),
    ] {
        run(&format!("protocol = 'all-to-all'\n{keys}"), &[]).refused_with(cause);
    }
}
