//! Timers that are right to a tenth of a millisecond.
//!
//! tokio's round up to the next millisecond. That would slow quinn's pacer, whose bursts are less
//! than two apart, and would add to the delay of every shaped packet. So a thread of its own wakes a
//! task for the last stretch.

use std::collections::BTreeMap;
use std::io;
use std::pin::Pin;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use quinn::{AsyncTimer, AsyncUdpSocket, Runtime, TokioRuntime};
use tokio::time::Sleep;

/// tokio's timer serves until this long before a deadline.
const LAST_STRETCH: Duration = Duration::from_millis(2);

static ALARMS: LazyLock<Sender<(Instant, Waker)>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || ring_alarms(&receiver));
    sender
});

fn ring_alarms(requests: &Receiver<(Instant, Waker)>) {
    let mut alarms: BTreeMap<Instant, Vec<Waker>> = BTreeMap::new();
    loop {
        while let Some(due) = alarms.first_entry().filter(|first| *first.key() <= Instant::now()) {
            due.remove().into_iter().for_each(Waker::wake);
        }
        let wait = alarms
            .keys()
            .next()
            .map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        match requests.recv_timeout(wait) {
            Ok((at, waker)) => alarms.entry(at).or_default().push(waker),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// It serves one task.
#[derive(Debug)]
pub(crate) struct Timer {
    deadline: Instant,
    coarse: Pin<Box<Sleep>>,
    /// When the thread will next wake the task.
    alarm: Option<Instant>,
}

impl Timer {
    pub(crate) fn new(deadline: Instant) -> Self {
        Self { deadline, coarse: Box::pin(tokio::time::sleep_until(deadline.into())), alarm: None }
    }

    pub(crate) fn poll_until(&mut self, deadline: Instant, cx: &mut Context) -> Poll<()> {
        let now = Instant::now();
        if deadline <= now {
            return Poll::Ready(());
        }
        if deadline - now > LAST_STRETCH {
            let handover = (deadline - LAST_STRETCH).into();
            if self.coarse.deadline() != handover {
                self.coarse.as_mut().reset(handover);
            }
            if Future::poll(self.coarse.as_mut(), cx).is_pending() {
                return Poll::Pending;
            }
        }
        if self.alarm.is_none_or(|alarm| alarm <= now || deadline < alarm) {
            self.alarm = Some(deadline);
            ALARMS.send((deadline, cx.waker().clone())).expect("the thread never ends");
        }
        Poll::Pending
    }
}

impl AsyncTimer for Timer {
    fn reset(mut self: Pin<&mut Self>, deadline: Instant) {
        self.deadline = deadline;
    }

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<()> {
        let deadline = self.deadline;
        self.poll_until(deadline, cx)
    }
}

/// tokio, with those timers.
#[derive(Debug)]
pub(crate) struct PreciseTokio;

impl Runtime for PreciseTokio {
    fn new_timer(&self, deadline: Instant) -> Pin<Box<dyn AsyncTimer>> {
        Box::pin(Timer::new(deadline))
    }

    fn spawn(&self, future: Pin<Box<dyn Future<Output = ()> + Send>>) {
        TokioRuntime.spawn(future);
    }

    fn wrap_udp_socket(&self, socket: std::net::UdpSocket) -> io::Result<Arc<dyn AsyncUdpSocket>> {
        TokioRuntime.wrap_udp_socket(socket)
    }
}
