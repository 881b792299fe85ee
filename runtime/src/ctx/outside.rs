//! For a party whose code runs outside this process.

use std::time::Duration;

use crate::abort::{Abort, Bug, ProgramFailure, STATE_MISSING};
use crate::ctx::context::Ctx;
use crate::time::nanos;

impl Ctx {
    /// Charges `cpu` time that was measured elsewhere, as if the meter had read it. So it is free
    /// unless computation is measured, and it is scaled and replayed like any other reading.
    #[doc(hidden)]
    pub fn charge_measured(&self, cpu: Duration) {
        self.host.work.borrow_mut().is_substantial = true;
        self.host.charge_reading(nanos(cpu));
    }

    /// This party's virtual time.
    #[doc(hidden)]
    pub fn clock_ns(&self) -> u64 {
        self.host.tick()
    }

    /// Ends the whole run without a result. The abort is only for leaving the party's code.
    #[doc(hidden)]
    pub fn void_run(&self, failure: ProgramFailure) -> Abort {
        self.host.run.bug.borrow_mut().get_or_insert(Bug::Program(failure));
        Abort::new(&STATE_MISSING, None)
    }
}
