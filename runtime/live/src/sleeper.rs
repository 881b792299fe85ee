//! Short sleeps that are not rounded to milliseconds, by the best means that the system has.

#[cfg(target_os = "linux")]
pub(crate) use on_a_descriptor::Sleeper;
#[cfg(not(target_os = "linux"))]
pub(crate) use on_a_thread::Sleeper;

/// The system wakes tokio's own thread. A shaped link sleeps once for every packet, and a second thread
/// would have to be woken each time as well.
#[cfg(target_os = "linux")]
mod on_a_descriptor {
    use std::io;
    use std::os::fd::AsFd;
    use std::time::Duration;

    use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
    use tokio::net::unix::pipe::Receiver;

    pub(crate) struct Sleeper {
        timer: TimerFd,
        /// The same timer. tokio waits for it to become readable as it does for a pipe.
        expiries: Receiver,
    }

    impl Sleeper {
        pub(crate) fn new() -> io::Result<Self> {
            let flags = TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC;
            let timer = TimerFd::new(ClockId::CLOCK_MONOTONIC, flags)?;
            let descriptor = timer.as_fd().try_clone_to_owned()?;
            Ok(Self { timer, expiries: Receiver::from_owned_fd_unchecked(descriptor)? })
        }

        /// It may end early, if the sleep before it was given up.
        pub(crate) async fn sleep(&self, time: Duration) -> io::Result<()> {
            // A time of zero would switch the timer off.
            let once = Expiration::OneShot(time.max(Duration::from_nanos(1)).into());
            self.timer.set(once, TimerSetTimeFlags::empty())?;
            self.expiries.readable().await?;
            // Setting the timer clears its count of expiries, so only tokio has to forget this one.
            let _ = self.expiries.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
            Ok(())
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod on_a_thread {
    use std::io;
    use std::time::Duration;

    pub(crate) struct Sleeper;

    impl Sleeper {
        pub(crate) fn new() -> io::Result<Self> {
            Ok(Self)
        }

        pub(crate) async fn sleep(&self, time: Duration) -> io::Result<()> {
            Ok(tokio::task::spawn_blocking(move || std::thread::sleep(time)).await?)
        }
    }
}
