//! How a host's computation advances its clock, whether that is measured or declared.

use uclab_netsim::Nanos;

use crate::host::machine::Host;
use crate::host::steps::Step;
use crate::session::Session;

/// The cost of work that is done, and not charged yet.
pub(crate) struct Owed {
    /// Summed over all cores.
    pub(crate) cpu: Nanos,
    pub(crate) elapsed: Nanos,
}

impl Host {
    /// Runs `code` from `now` on, with so many `cores` to spread its work over.
    pub(crate) fn execute<T>(&self, now: Nanos, cores: u32, code: impl FnOnce() -> T) -> T {
        self.clock.set(now);
        self.usable_cores.set(cores);
        self.set_meter(!self.id.is_trusted());
        let result = code();
        self.set_meter(false);
        result
    }

    /// Runs `code`, and returns its cost at normal speed in place of charging it.
    pub(crate) fn on_credit<T>(&self, code: impl FnOnce() -> T) -> (T, Owed) {
        let (clock, cpu) = (self.tick(), self.work.borrow().cpu);
        let was_on_credit = self.on_credit.replace(true);
        let result = code();
        let elapsed = self.tick() - clock;
        self.clock.set(clock);
        self.on_credit.set(was_on_credit);
        let cpu = std::mem::replace(&mut self.work.borrow_mut().cpu, cpu) - cpu;
        (result, Owed { cpu, elapsed })
    }

    pub(crate) fn unmetered<T>(&self, code: impl FnOnce() -> T) -> T {
        let was_on = self.on_meter.get();
        self.set_meter(false);
        let result = code();
        self.set_meter(was_on);
        result
    }

    pub(crate) fn free_if<T>(&self, free: bool, code: impl FnOnce() -> T) -> T {
        if free { self.unmetered(code) } else { code() }
    }

    #[inline]
    fn set_meter(&self, on: bool) {
        self.tick();
        self.on_meter.set(on);
        if let Some(meter) = self.run.meter.as_ref().filter(|_| on) {
            meter.borrow_mut().restart();
        }
    }

    /// Brings the clock up to date, and returns it.
    #[inline]
    pub(crate) fn tick(&self) -> Nanos {
        if self.on_meter.get() && (self.run.meter.is_some() || self.run.costs.is_some()) {
            self.charge_lap();
        }
        self.clock.get()
    }

    fn charge_lap(&self) {
        if let Some(meter) = &self.run.meter {
            let lap = meter.borrow_mut().lap();
            let lap = self.run.tape.borrow_mut().pass(lap);
            self.charge(lap, lap);
        }
        for _ in 0..self.store.unsynced.take() {
            let wait = self.run.tape.borrow_mut().pass(self.run.compute.sync);
            self.clock.update(|clock| clock.saturating_add(wait));
        }
    }

    /// Charges a reading of a clock other than the meter's, if computation is measured.
    pub(crate) fn charge_reading(&self, cpu: Nanos) {
        if self.on_meter.get() && self.run.meter.is_some() {
            self.tick();
            let cpu = self.run.tape.borrow_mut().pass(cpu);
            self.charge(cpu, cpu);
        }
    }

    /// The running code takes `step` so many times. It is in that step until it takes the next.
    #[inline]
    pub(crate) fn take_step(&self, session: &Session, step: Step, count: u64) {
        self.count_step(session, step, count);
        self.charge_declared(self.declared_cost(session, step, count), 1);
    }

    /// Runs `code` as the span `name`. A declared cost is charged as late as possible, since only then is
    /// it known over how many cores the span spreads.
    pub(crate) fn span<T>(
        &self,
        session: &Session,
        name: &'static str,
        code: impl FnOnce() -> T,
    ) -> T {
        let outer_width = self.step.span_width.replace(Some(1));
        let outer_cost = self.step.uncharged.get();
        let cost = self.declared_cost(session, Step::Span(name), 1);
        self.step.uncharged.set(outer_cost.saturating_add(cost));
        let result = self.within_step(session, Step::Span(name), 1, code);
        let width = self.step.span_width.replace(outer_width).unwrap_or(1);
        // A send within the span has charged everything, and then nothing is left.
        let uncharged = self.step.uncharged.get();
        self.step.uncharged.set(uncharged.min(outer_cost));
        self.charge_declared(uncharged.saturating_sub(outer_cost), width);
        result
    }

    /// Charges the declared costs of the spans that are open, so that no message can leave before the
    /// work that has made it.
    #[inline]
    pub(crate) fn charge_open_spans(&self) {
        self.charge_declared(self.step.uncharged.take(), self.step.span_width.get().unwrap_or(1));
    }

    /// Runs `code`, and charges the times of the `count` jobs that it has spread over threads.
    pub(crate) fn spread<T>(
        &self,
        session: &Session,
        count: u64,
        code: impl FnOnce() -> (T, Vec<Nanos>),
    ) -> T {
        let is_measured = self.on_meter.get() && self.run.meter.is_some();
        self.work.borrow_mut().is_substantial = true;
        let run = || {
            self.unmetered(|| {
                let (result, jobs) = code();
                if is_measured {
                    self.charge_jobs(&jobs);
                }
                result
            })
        };
        if let Some(width) = self.step.span_width.get() {
            self.step.span_width.set(Some(width.max(count)));
            return run();
        }
        self.charge_declared(self.declared_cost(session, Step::Parallel, count), count);
        self.within_step(session, Step::Parallel, count, run)
    }

    /// Runs `code` as `step`, and then goes on with the step before.
    fn within_step<T>(
        &self,
        session: &Session,
        step: Step,
        count: u64,
        code: impl FnOnce() -> T,
    ) -> T {
        let outer = self.step.position.get();
        self.count_step(session, step, count);
        let result = code();
        if self.run.profile.is_some() {
            self.unmetered(|| self.step.position.set(outer));
        }
        result
    }

    #[inline]
    fn count_step(&self, session: &Session, step: Step, count: u64) {
        if let Some(profile) = self.run.profile.as_ref().filter(|_| self.on_meter.get()) {
            self.unmetered(|| {
                self.step.position.set(Some(profile.borrow_mut().count(session, step, count)));
            });
        }
    }

    /// The declared cost of so many steps, or 0 if the run has no such costs.
    #[inline]
    fn declared_cost(&self, session: &Session, step: Step, count: u64) -> Nanos {
        let costs = self.run.costs.as_ref().filter(|_| self.on_meter.get());
        costs.map_or(0, |costs| costs.cost(session, step).saturating_mul(count))
    }

    /// Charges `cpu` for work that uses up to `width` cores.
    #[inline]
    fn charge_declared(&self, cpu: Nanos, width: u64) {
        if cpu > 0 {
            self.charge(cpu, cpu / width.clamp(1, self.usable_cores.get().into()));
        }
    }

    fn charge_jobs(&self, jobs: &[Nanos]) {
        let readings = [jobs.iter().sum(), jobs.iter().copied().max().unwrap_or(0)];
        let [total, longest] = readings.map(|time| self.run.tape.borrow_mut().pass(time));
        self.charge(total, longest.max(total / u64::from(self.usable_cores.get())));
    }

    fn charge(&self, cpu: Nanos, elapsed: Nanos) {
        if let Some((profile, position)) = self.run.profile.as_ref().zip(self.step.position.get()) {
            let total = &mut profile.borrow_mut().times[position].total_ns;
            *total = total.saturating_add(cpu);
        }
        let scale = self.machine.scale.unwrap_or(self.run.compute.scale);
        let scaled = |time: Nanos| (time as f64 * scale) as Nanos;
        self.occupy(scaled(cpu), scaled(elapsed));
    }

    /// Charges `cpu` time, which takes `elapsed` on the cores that it has, unless the host is slow.
    pub(crate) fn occupy(&self, mut cpu: Nanos, mut elapsed: Nanos) {
        if !self.run.faults.is_empty() && !self.on_credit.get() && elapsed > 0 {
            let stretched = self.run.faults.stretch(self.id, self.clock.get(), elapsed);
            cpu = (u128::from(cpu) * u128::from(stretched) / u128::from(elapsed)) as Nanos;
            elapsed = stretched;
        }
        let work = &mut *self.work.borrow_mut();
        work.cpu = work.cpu.saturating_add(cpu);
        self.clock.update(|clock| clock.saturating_add(elapsed));
    }
}
