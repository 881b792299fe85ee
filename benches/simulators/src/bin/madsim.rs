use std::time::Duration;

use madsim::net::Endpoint;
use madsim::runtime::Runtime;
use simulators::{DELAY, HOSTS, PAYLOAD, ROUNDS, address, others, report};

async fn exchange(me: u8) -> std::io::Result<()> {
    let (endpoint, mut buffer) = (Endpoint::bind(address(me)).await?, [0; 2 * PAYLOAD.len()]);
    // Until all hosts listen.
    madsim::time::sleep(Duration::from_millis(1)).await;
    for round in 0..ROUNDS.into() {
        for peer in others(me) {
            endpoint.send_to(address(peer), round, &PAYLOAD).await?;
        }
        for _ in others(me) {
            assert_eq!(endpoint.recv_from(round, &mut buffer).await?.0, PAYLOAD.len());
        }
    }
    Ok(())
}

fn main() {
    report(|| {
        let mut config = madsim::Config::default();
        config.net.send_latency = DELAY..DELAY + Duration::from_nanos(1);
        let runtime = Runtime::with_seed_and_config(1, config);
        let start = |me| runtime.create_node().ip(address(me).ip()).build().spawn(exchange(me));
        let tasks = Vec::from_iter((0..HOSTS).map(start));
        runtime.block_on(async {
            let began = madsim::time::Instant::now();
            for task in tasks {
                task.await.unwrap().unwrap();
            }
            began.elapsed()
        })
    });
}
