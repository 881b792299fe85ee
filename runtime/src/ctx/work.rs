use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use rayon::prelude::*;

use crate::ctx::context::Ctx;
use crate::host::machine::{Alarm, Effect};
use crate::host::meter::Meter;
use crate::time::nanos;

impl Ctx {
    /// Runs `work`, and reports its time under `name`. Spans of one name add up within a phase.
    /// With declared costs, each takes the time that the scenario gives for `name`.
    pub fn span<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = self.host.tick();
        let result = self.host.span(&self.session, name, work);
        let elapsed = self.host.tick() - start;
        self.host.work.borrow_mut().spans.push((name, elapsed));
        result
    }

    /// Returns `job(0), ..., job(count - 1)`, spreading the jobs over threads.
    ///
    /// The party's clock advances by their total CPU time divided by its cores, but by no less
    /// than the longest job. They start in order, so long ones should come first.
    pub fn parallel<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        self.host.spread(&self.session, count as u64, || {
            let timed = (0..count).par_bridge().map(|index| (index, Meter::time(|| job(index))));
            let mut timed: Vec<_> = timed.collect();
            timed.sort_unstable_by_key(|(index, _)| *index);
            timed.into_iter().map(|(_, result)| result).unzip()
        })
    }

    /// Keeps the party's processor busy for `duration`, even if computation is free.
    pub fn spend(&self, duration: Duration) {
        self.host.tick();
        self.host.work.borrow_mut().is_substantial = true;
        self.host.occupy(nanos(duration), nanos(duration));
    }

    /// Runs long `work` as a background thread would: it takes turns of a millisecond with the
    /// party's other sessions. A live party has one thread, so there they wait for it.
    pub async fn in_background<T>(&self, work: impl FnOnce() -> T) -> T {
        const TURN: u64 = 1_000_000;
        if self.host.run.live.is_some() {
            return work();
        }
        let (result, mut owed) = self.host.on_credit(work);
        while owed.elapsed > 0 {
            let turn = owed.elapsed.min(TURN);
            let cpu = (u128::from(owed.cpu) * u128::from(turn) / u128::from(owed.elapsed)) as u64;
            self.host.tick();
            self.host.occupy(cpu, turn);
            owed.cpu -= cpu;
            owed.elapsed -= turn;
            self.catch_up().await;
        }
        result
    }

    /// Runs `work` at no cost. It is for the party's side of an ideal functionality, whose calls
    /// are free.
    pub fn ideally<T>(&self, work: impl FnOnce() -> T) -> T {
        self.host.unmetered(work)
    }

    /// Reports that an ideal functionality has made this step needless. A phase that consists of
    /// such steps and of calls to functionalities is shown as ideal, and not as fast.
    pub fn skip_as_ideal(&self) {
        self.host.work.borrow_mut().skipped_as_ideal = true;
    }

    /// Reports that this party keeps `bytes` more as a result of this phase.
    pub fn stored(&self, bytes: usize) {
        self.host.work.borrow_mut().stored += bytes as u64;
    }

    /// Tells the progress bar that this party has done `fraction` of its work in this phase.
    pub fn progress(&self, fraction: f64) {
        self.host.unmetered(|| self.host.run.progress(self.me(), fraction));
    }

    /// Lets `duration` of virtual time pass. The party's other sessions go on meanwhile.
    pub async fn sleep(&self, duration: Duration) {
        let mut alarm: Option<Rc<Alarm>> = None;
        poll_fn(|cx| {
            let alarm = alarm.get_or_insert_with(|| {
                self.host.unmetered(|| {
                    let waker = RefCell::new(cx.waker().clone());
                    let alarm = Rc::new(Alarm { has_rung: Cell::new(false), waker });
                    self.host.act(Effect::Sleep(nanos(duration), Rc::downgrade(&alarm)));
                    alarm
                })
            });
            alarm.waker.borrow_mut().clone_from(cx.waker());
            if alarm.has_rung.get() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    /// A computing party's clock runs ahead of the kernel's. This waits for the kernel.
    pub(super) async fn catch_up(&self) {
        self.sleep(Duration::ZERO).await;
    }
}
