//! Doing several things at once within one party, in ways that repeat exactly.

use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, RemoteHandle, select, select_all};
use rand_core::Rng as _;

use crate::abort::Abort;
use crate::ctx::context::Ctx;
use crate::host::machine::Effect;

/// A task from [`Ctx::spawn`]. Dropping this cancels the task.
#[must_use = "dropping it cancels the task"]
pub struct Spawned<T> {
    result: RemoteHandle<Result<T, Abort>>,
    task: Ctx,
}

impl<T: 'static> Spawned<T> {
    /// Waits for the task's result. What `ctx` does from then on depends on the task's messages.
    pub async fn join(self, ctx: &Ctx) -> Result<T, Abort> {
        let result = self.result.await;
        ctx.absorb(&[self.task]);
        result
    }

    /// Lets the task outlive the calling code, until its phase or request has ended for everyone.
    /// Nobody waits for it, so it may wait for a message that never comes. An abort ends it alone.
    pub fn detach(self) {
        self.result.forget();
    }
}

impl Ctx {
    /// Runs `task` for all `items` concurrently on this party's one processor, and stops at the
    /// first abort. The results are in the order of the items.
    pub async fn join<I, T>(
        &self,
        items: impl IntoIterator<Item = I>,
        task: impl AsyncFn(&Ctx, I) -> Result<T, Abort>,
    ) -> Result<Vec<T>, Abort> {
        let (forks, items): (Vec<Self>, Vec<I>) =
            items.into_iter().map(|item| (self.fork(), item)).unzip();
        let tasks = forks.iter().zip(items).map(|(fork, item)| task(fork, item));
        let results = futures_util::future::try_join_all(tasks).await;
        self.absorb(&forks);
        results
    }

    /// Like [`Self::join`], for two different tasks.
    pub async fn both<A, B>(
        &self,
        first: impl AsyncFnOnce(&Ctx) -> Result<A, Abort>,
        second: impl AsyncFnOnce(&Ctx) -> Result<B, Abort>,
    ) -> Result<(A, B), Abort> {
        let forks = [self.fork(), self.fork()];
        let results = futures_util::future::try_join(first(&forks[0]), second(&forks[1])).await;
        self.absorb(&forks);
        results
    }

    /// Runs `task`, and gives it up with `None` if it takes longer than `limit` of virtual time.
    pub async fn timeout<T>(
        &self,
        limit: Duration,
        task: impl AsyncFnOnce(&Ctx) -> Result<T, Abort>,
    ) -> Result<Option<T>, Abort> {
        let fork = [self.fork()];
        let result = match select(pin!(task(&fork[0])), pin!(self.sleep(limit))).await {
            Either::Left((result, _)) => result.map(Some),
            Either::Right(_) => Ok(None),
        };
        self.absorb(&fork);
        result
    }

    /// Runs `task` for all `items` concurrently, returns the result of the first to end, and drops
    /// the others. Among those that could end at the same moment, the run's seed decides.
    ///
    /// # Panics
    /// If there is no item.
    pub async fn race<I, T>(
        &self,
        items: impl IntoIterator<Item = I>,
        task: impl AsyncFn(&Ctx, I) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        let (forks, items): (Vec<Self>, Vec<I>) =
            items.into_iter().map(|item| (self.fork(), item)).unzip();
        let mut tasks =
            Vec::from_iter(forks.iter().zip(items).map(|(fork, item)| Box::pin(task(fork, item))));
        let mut rng = self.rng();
        tasks.sort_by_cached_key(|_| rng.next_u64());
        let (result, ..) = select_all(tasks).await;
        self.absorb(&forks);
        result
    }

    /// Starts `task` beside the calling code, on this party's processor. It runs whether or not
    /// anyone waits for it, but no longer than its handle lives. It cannot borrow: for tasks that
    /// do, use [`Self::join`] or [`Self::both`].
    pub fn spawn<T: 'static>(
        &self,
        task: impl AsyncFnOnce(&Ctx) -> Result<T, Abort> + 'static,
    ) -> Spawned<T> {
        let fork = self.fork();
        let own = fork.clone();
        let (running, result) = async move { task(&own).await }.remote_handle();
        self.host.unmetered(|| self.host.act(Effect::Spawn(Box::pin(running.map(Ok)))));
        Spawned { result, task: fork }
    }
}
