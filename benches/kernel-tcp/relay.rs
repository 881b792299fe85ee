//! A network between hosts of one namespace, which shares no code with the models.
//!
//! Host h has the address 10.0.0.h, and reaches host k as 10.0.1.k, which is routed into a TUN device.
//! The relay turns that into a packet from 10.0.1.h to 10.0.0.k, which leaves all checksums right, and
//! writes it back when it would have arrived.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub const MOST_HOSTS: u8 = 4;
/// A packet that would wait longer for a link is dropped.
pub const QUEUE: Duration = Duration::from_millis(100);
const DEVICE: &str = "relay";
/// Where an IPv4 header has the third byte of its source and of its destination.
const SOURCE: usize = 14;
const DESTINATION: usize = 18;

#[derive(Clone, Copy)]
pub struct Links {
    pub round_trip: Duration,
    pub bits_per_second: u64,
}

fn open_device() -> io::Result<File> {
    let file = File::options().read(true).write(true).open("/dev/net/tun")?;
    // A `struct ifreq`: the name in 16 bytes, and then the flags.
    let mut request = [0u8; 40];
    request[..DEVICE.len()].copy_from_slice(DEVICE.as_bytes());
    request[16..18].copy_from_slice(&((libc::IFF_TUN | libc::IFF_NO_PI) as u16).to_ne_bytes());
    #[allow(unsafe_code, reason = "a system call that the standard library does not have")]
    // SAFETY: the descriptor is open, and the buffer is as long as the request that the call reads.
    let status = unsafe { libc::ioctl(file.as_raw_fd(), libc::TUNSETIFF, request.as_mut_ptr()) };
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(file) }
}

fn ip(line: &str) -> io::Result<()> {
    let status = Command::new("ip").args(line.split(' ')).status()?;
    status.success().then_some(()).ok_or_else(|| io::Error::other(format!("`ip {line}` failed")))
}

/// Starts the relay, and returns the means to change its links.
pub fn start(first: Links) -> io::Result<Arc<Mutex<Links>>> {
    let mut device = open_device()?;
    ip(&format!("link set {DEVICE} txqueuelen 20000 up"))?;
    for host in 1..=MOST_HOSTS {
        ip(&format!("address add 10.0.0.{host}/32 dev {DEVICE}"))?;
    }
    ip(&format!("route add 10.0.1.0/24 dev {DEVICE}"))?;
    let (links, (sender, receiver)) = (Arc::new(Mutex::new(first)), mpsc::channel());
    let (writer, own_links) = (device.try_clone()?, links.clone());
    std::thread::spawn(move || forward(&receiver, writer, &own_links));
    std::thread::spawn(move || {
        let mut buffer = [0; 2000];
        while let Ok(length) = device.read(&mut buffer) {
            let is_ours =
                length >= 20 && buffer[0] >> 4 == 4 && buffer[DESTINATION + 1] <= MOST_HOSTS;
            if is_ours && sender.send((Instant::now(), buffer[..length].to_vec())).is_err() {
                return;
            }
        }
    });
    Ok(links)
}

/// When a link that is `busy_until` some time has sent `packet`, unless its queue is full `at` that time.
fn serve(busy_until: &mut Instant, at: Instant, packet: &[u8], links: Links) -> Option<Instant> {
    let start = at.max(*busy_until);
    (start - at <= QUEUE).then(|| {
        *busy_until = start
            + Duration::from_nanos(packet.len() as u64 * 8_000_000_000 / links.bits_per_second);
        *busy_until
    })
}

fn forward(packets: &Receiver<(Instant, Vec<u8>)>, mut device: File, links: &Mutex<Links>) {
    let [mut uplinks, mut downlinks] = [[Instant::now(); 256]; 2];
    // By time and then by order, each with whether it has passed its downlink.
    let mut travelling: BTreeMap<(Instant, u64), (Vec<u8>, bool)> = BTreeMap::new();
    for order in 0.. {
        let next =
            travelling.keys().next().map(|(at, _)| at.saturating_duration_since(Instant::now()));
        let links = || *links.lock().expect("no holder panics");
        if next == Some(Duration::ZERO) {
            let Some(((at, order), (packet, is_through))) = travelling.pop_first() else {
                continue;
            };
            if is_through {
                device.write_all(&packet).expect("the device takes every packet");
            } else if let Some(at) =
                serve(&mut downlinks[usize::from(packet[DESTINATION + 1])], at, &packet, links())
            {
                travelling.insert((at, order), (packet, true));
            }
        } else if let Ok((at, mut packet)) = packets.recv_timeout(next.unwrap_or(Duration::MAX)) {
            packet.swap(SOURCE, DESTINATION);
            if let Some(left) =
                serve(&mut uplinks[usize::from(packet[SOURCE + 1])], at, &packet, links())
            {
                travelling.insert((left + links().round_trip / 2, order), (packet, false));
            }
        }
    }
}
