//! Takes the tick in milliseconds.

use std::net::Ipv4Addr;
use std::time::Duration;

use simulators::{DELAY, HOSTS, PAYLOAD, PORT, ROUNDS, address, others, report};
use turmoil::net::UdpSocket;

async fn exchange(me: u8) -> turmoil::Result {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    let mut buffer = [0; 2 * PAYLOAD.len()];
    for _ in 0..ROUNDS {
        for peer in others(me) {
            socket.send_to(&PAYLOAD, address(peer)).await?;
        }
        for _ in others(me) {
            assert_eq!(socket.recv_from(&mut buffer).await?.0, PAYLOAD.len());
        }
    }
    Ok(())
}

fn main() {
    let tick = std::env::args().nth(1).and_then(|tick| tick.parse().ok()).expect("a tick");
    report(|| {
        let mut simulation = turmoil::Builder::new()
            .tick_duration(Duration::from_millis(tick))
            .min_message_latency(DELAY)
            .max_message_latency(DELAY)
            .udp_capacity(2 * usize::from(HOSTS))
            .build();
        (0..HOSTS).for_each(|me| simulation.client(address(me).ip(), exchange(me)));
        simulation.run().unwrap();
        simulation.elapsed()
    });
}
