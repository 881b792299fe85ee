//! Timers that are right to a tenth of a millisecond.
//!
//! tokio's round up to the next millisecond. That would slow quinn's pacer, whose bursts are less
//! than two apart, and would add to the delay of every shaped packet. So one task with a finer sleep
//! wakes the others for the last stretch.

use std::collections::BTreeMap;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use quinn::{AsyncTimer, AsyncUdpSocket, Runtime, TokioRuntime};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::Sleep;

use crate::sleeper::Sleeper;

/// tokio's timer serves until this long before a deadline.
const LAST_STRETCH: Duration = Duration::from_millis(2);

/// Wakes each task at the time that it has asked for, until no timer is left.
async fn ring_alarms(mut requests: UnboundedReceiver<(Instant, Waker)>, sleeper: Sleeper) {
    let mut alarms: BTreeMap<Instant, Vec<Waker>> = BTreeMap::new();
    loop {
        let now = Instant::now();
        while let Some(due) = alarms.first_entry().filter(|first| *first.key() <= now) {
            due.remove().into_iter().for_each(Waker::wake);
        }
        let wait = alarms.keys().next().map(|at| *at - now);
        tokio::select! {
            biased;
            request = requests.recv() => match request {
                Some((at, waker)) => alarms.entry(at).or_default().push(waker),
                None => return,
            },
            // It fails only while the runtime shuts down.
            slept = sleeper.sleep(wait.unwrap_or_default()), if wait.is_some() => if slept.is_err() {
                return;
            },
        }
    }
}

/// It serves one task.
#[derive(Debug)]
pub(crate) struct Timer {
    deadline: Instant,
    coarse: Pin<Box<Sleep>>,
    /// When [`ring_alarms`] will next wake the task.
    alarm: Option<Instant>,
    alarms: UnboundedSender<(Instant, Waker)>,
}

impl Timer {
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
            // Nobody listens any more while the runtime shuts down.
            let _ = self.alarms.send((deadline, cx.waker().clone()));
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
pub(crate) struct PreciseTokio {
    alarms: UnboundedSender<(Instant, Waker)>,
}

impl PreciseTokio {
    /// It must be called inside of tokio's runtime.
    pub(crate) fn new() -> io::Result<Self> {
        let (alarms, requests) = mpsc::unbounded_channel();
        tokio::spawn(ring_alarms(requests, Sleeper::new()?));
        Ok(Self { alarms })
    }

    pub(crate) fn timer(&self, deadline: Instant) -> Timer {
        let coarse = Box::pin(tokio::time::sleep_until(deadline.into()));
        Timer { deadline, coarse, alarm: None, alarms: self.alarms.clone() }
    }
}

impl Runtime for PreciseTokio {
    fn new_timer(&self, deadline: Instant) -> Pin<Box<dyn AsyncTimer>> {
        Box::pin(self.timer(deadline))
    }

    fn spawn(&self, future: Pin<Box<dyn Future<Output = ()> + Send>>) {
        TokioRuntime.spawn(future);
    }

    fn wrap_udp_socket(&self, socket: std::net::UdpSocket) -> io::Result<Arc<dyn AsyncUdpSocket>> {
        TokioRuntime.wrap_udp_socket(socket)
    }
}
