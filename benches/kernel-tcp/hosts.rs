//! Hosts with a connection of the kernel's TCP between every two.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use socket2::{Domain, Socket, Type};

fn socket(host: u8) -> io::Result<Socket> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    // Linux's default, which some systems change.
    socket.set_tcp_congestion(b"cubic")?;
    socket.set_tcp_nodelay(true)?;
    socket.bind(&SocketAddr::from(([10, 0, 0, host], 0)).into())?;
    Ok(socket)
}

/// Both ends of every connection among so many `hosts`.
pub fn connect(hosts: u8) -> io::Result<Vec<TcpStream>> {
    let mut ends = Vec::new();
    for (caller, called) in
        (1..=hosts).flat_map(|called| (1..called).map(move |caller| (caller, called)))
    {
        let (own, listener) = (socket(caller)?, socket(called)?);
        listener.listen(1)?;
        let listener = TcpListener::from(listener);
        own.connect(&SocketAddr::from(([10, 0, 1, called], listener.local_addr()?.port())).into())?;
        ends.extend([own.into(), listener.accept()?.0]);
    }
    Ok(ends)
}

/// How long it takes until every end has sent and received so many `bytes`.
pub fn exchange(ends: &[TcpStream], bytes: usize) -> Duration {
    let payload = vec![0; bytes];
    // The threads are up by then.
    let start = Instant::now() + Duration::from_millis(5);
    let write = |mut end: &TcpStream| {
        std::thread::sleep(start.saturating_duration_since(Instant::now()));
        end.write_all(&payload).expect("the relay loses no connection");
    };
    let read = |end: &TcpStream| {
        io::copy(&mut end.take(bytes as u64), &mut io::sink())
            .expect("the relay loses no connection");
        start.elapsed()
    };
    std::thread::scope(|scope| {
        let mut readers = Vec::new();
        for end in ends {
            scope.spawn(move || write(end));
            readers.push(scope.spawn(move || read(end)));
        }
        readers
            .into_iter()
            .map(|reader| reader.join().expect("no reader panics"))
            .max()
            .unwrap_or_default()
    })
}
