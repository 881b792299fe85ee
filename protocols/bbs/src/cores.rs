//! A party's cores, as the generators use them.

use uclab_primitives::pcg::Workers;
use uclab_runtime::Ctx;

pub(crate) struct Cores<'a>(pub(crate) &'a Ctx);

impl Workers for Cores<'_> {
    fn run<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        self.0.parallel(count, job)
    }
}
