//! The one task that writes.
//!
//! It takes whatever operations are already queued, with no timer, runs them in order inside one
//! transaction and syncs the disk once. Each has a savepoint, so one that fails leaves its
//! neighbours alone. Nothing is released before COMMIT: first every operation's
//! [hooks](Tx::after_commit), in order, and then the results.
//!
//! SQLite's calls block, so a group for it runs on a thread of its own. The whole group makes that trip once, since a trip
//! takes longer than most statements do. Hooks and results always stay on the writer's task.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures::FutureExt;
use futures::future::BoxFuture;
use rand::distr::{Alphanumeric, SampleString};
use tokio::sync::{mpsc, oneshot};
use tokio::time::MissedTickBehavior;

use crate::database::{COMMIT, HEARTBEAT, Hold};
use crate::fault::Fault;
use crate::open::Ids;
use crate::query::execute;
use crate::thread::Thread;
use crate::{Result, Store, StoreError, Tx};

/// The most operations in one commit. It bounds the wait of the first operation in a group.
const MAX_GROUP: usize = 64;
const ROOM_TO_GO_ON: usize = 1 << 20;

impl Store {
    /// Runs `operation` atomically, after all that were given before it. It may read, decide and
    /// write, but do no other I/O. Once this future has been polled, dropping it changes nothing.
    pub async fn write<T, F>(&self, operation: F) -> Result<T>
    where
        T: Send + 'static,
        F: for<'a> FnOnce(&'a mut Tx) -> BoxFuture<'a, Result<T>> + Send + 'static,
    {
        let (job, result) = Call::queued(operation);
        let closed = || self.fault().unwrap_or(StoreError::Closed);
        self.writer.0.send(Order::Run(job)).map_err(|_| closed())?;
        result.await.map_err(|_| closed())?
    }
}

#[derive(Clone)]
pub(crate) struct Writer(mpsc::UnboundedSender<Order>);

type Group = Vec<Box<dyn Job>>;

enum Order {
    Run(Box<dyn Job>),
    Close,
}

impl Writer {
    pub(crate) fn spawn(hold: Hold, ids: Ids, fault: Fault) -> io::Result<Self> {
        let (sender, mut orders) = mpsc::unbounded_channel();
        let thread = (!hold.connection.is_remote()).then(|| Thread::start("sqlite")).transpose()?;
        tokio::spawn(async move {
            match serve(Tx::new(hold, ids), thread.as_ref(), &mut orders, &fault).await {
                Some(tx) if fault.is_lasting() => drop(tx),
                Some(tx) => tx.hold.release().await,
                None => fault.set(StoreError::Panicked),
            }
            // Only now, so that whoever waits for the close finds the database free.
            drop(orders);
        });
        Ok(Self(sender))
    }

    pub(crate) async fn close(&self) {
        if self.0.send(Order::Close).is_ok() {
            self.0.closed().await;
        }
    }
}

/// Commits operations until the store is closed or fails. It gives `tx` back, unless that was lost in a panic.
async fn serve(
    mut tx: Tx,
    thread: Option<&Thread>,
    orders: &mut mpsc::UnboundedReceiver<Order>,
    fault: &Fault,
) -> Option<Tx> {
    let (mut taken, mut closing) = (Vec::new(), false);
    let mut pulse = tokio::time::interval(HEARTBEAT);
    pulse.set_missed_tick_behavior(MissedTickBehavior::Delay);
    while !closing && !fault.is_lasting() {
        let is_full = fault.get().is_some();
        tokio::select! {
            count = orders.recv_many(&mut taken, MAX_GROUP) => closing = count == 0,
            _ = pulse.tick(), if is_full || tx.is_remote() => {
                if is_full {
                    tx = look_for_room(tx, thread, fault).await?;
                    continue;
                }
            }
        }
        let mut group = Vec::with_capacity(taken.len());
        for order in taken.drain(..) {
            match order {
                Order::Run(job) => group.push(job),
                Order::Close => closing = true,
            }
        }
        // A group with nothing in it is the heartbeat.
        match fault.get() {
            Some(fault) => group.into_iter().for_each(|job| job.finish(Err(fault.clone()))),
            None => (tx, _) = settle(tx, thread, group, fault).await?,
        }
    }
    Some(tx)
}

/// Commits the group, runs its hooks and releases its results. A fault of the whole database is noted in `fault`.
async fn settle(
    mut tx: Tx,
    thread: Option<&Thread>,
    mut group: Group,
    fault: &Fault,
) -> Option<(Tx, Result<()>)> {
    let work = async move {
        tx.hold.connection.set_may_block(true);
        let committed = commit_or_roll_back(&mut tx, &mut group).await;
        tx.hold.connection.set_may_block(false);
        (tx, group, committed)
    };
    let (mut tx, group, committed) = match thread {
        Some(thread) => thread.run(work).await?,
        None => work.await,
    };
    for hook in tx.hooks.drain(..) {
        if catch_unwind(AssertUnwindSafe(hook)).is_err() {
            tracing::error!("what follows from a commit hit a bug; please report it with the log");
        }
    }
    if let Some(error) = committed.clone().err().filter(StoreError::concerns_all) {
        fault.set(error);
    }
    group.into_iter().for_each(|job| job.finish(committed.clone()));
    Some((tx, committed))
}

async fn commit_or_roll_back(tx: &mut Tx, group: &mut Group) -> Result<()> {
    let Err(error) = commit(tx, group).await else {
        if std::mem::take(&mut tx.wants_scrub) && !tx.is_remote() {
            // It fails while a backup reads the log, which is then overwritten in due course.
            tx.script("PRAGMA wal_checkpoint(TRUNCATE)").await.ok();
        }
        return Ok(());
    };
    tx.hooks.clear();
    // SQLite refuses this where it has already rolled back by itself, as on a full disk.
    if !matches!(error, StoreError::Lost(_))
        && let Err(cause) = tx.script("ROLLBACK").await
        && tx.is_remote()
    {
        return Err(cause.into_loss());
    }
    Err(error)
}

async fn commit(tx: &mut Tx, group: &mut Group) -> Result<()> {
    tx.script(tx.hold.connection.beginning()).await?;
    let mut jobs = group.iter_mut().peekable();
    while let Some(job) = jobs.next() {
        let earlier_hooks = tx.hooks.len();
        let operation = async {
            job.run(tx).await?;
            match jobs.peek() {
                Some(_) => tx.script("RELEASE operation; SAVEPOINT operation").await,
                None => Ok(()),
            }
        };
        match AssertUnwindSafe(operation).catch_unwind().await.unwrap_or(Err(StoreError::Panicked)) {
            Ok(()) => {}
            Err(error) if error.concerns_all() => return Err(error),
            Err(error) => {
                // This keeps the savepoint, for the next one.
                tx.script("ROLLBACK TO operation").await?;
                tx.hooks.truncate(earlier_hooks);
                job.fail(error);
            }
        }
    }
    tx.script(COMMIT).await
}

/// Writes some ballast and takes it away again. Going on at the first free byte would have models
/// called for replies that then can't be stored.
async fn look_for_room(mut tx: Tx, thread: Option<&Thread>, fault: &Fault) -> Option<Tx> {
    // PostgreSQL would compress anything more regular.
    let noise = Alphanumeric.sample_string(&mut rand::rng(), ROOM_TO_GO_ON);
    for ballast in [Some(noise), None] {
        let (job, _) = Call::queued(|tx| replace_ballast(tx, ballast).boxed());
        let committed;
        (tx, committed) = settle(tx, thread, vec![job], fault).await?;
        if committed.is_err() {
            return Some(tx);
        }
    }
    fault.note_room();
    Some(tx)
}

async fn replace_ballast(tx: &mut Tx, noise: Option<String>) -> Result<()> {
    execute!(tx, "DELETE FROM ballast");
    if let Some(noise) = noise {
        execute!(tx, "INSERT INTO ballast (noise) VALUES ($1)", noise.as_str());
    }
    Ok(())
}

/// A [`Call`] without its types.
trait Job: Send {
    fn run<'a>(&'a mut self, tx: &'a mut Tx) -> BoxFuture<'a, Result<()>>;

    fn fail(&mut self, error: StoreError);

    fn finish(self: Box<Self>, committed: Result<()>);
}

struct Call<T, F> {
    operation: Option<F>,
    result: Result<T>,
    caller: oneshot::Sender<Result<T>>,
}

impl<T, F> Call<T, F>
where
    T: Send + 'static,
    F: for<'a> FnOnce(&'a mut Tx) -> BoxFuture<'a, Result<T>> + Send + 'static,
{
    fn queued(operation: F) -> (Box<dyn Job>, oneshot::Receiver<Result<T>>) {
        let (caller, result) = oneshot::channel();
        (Box::new(Self { operation: Some(operation), result: Err(StoreError::Panicked), caller }), result)
    }
}

impl<T, F> Job for Call<T, F>
where
    T: Send,
    F: for<'a> FnOnce(&'a mut Tx) -> BoxFuture<'a, Result<T>> + Send,
{
    fn run<'a>(&'a mut self, tx: &'a mut Tx) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            if let Some(operation) = self.operation.take() {
                self.result = Ok(operation(tx).await?);
            }
            Ok(())
        })
    }

    fn fail(&mut self, error: StoreError) {
        self.result = Err(error);
    }

    fn finish(self: Box<Self>, committed: Result<()>) {
        // The caller may have been cancelled.
        self.caller.send(committed.and(self.result)).ok();
    }
}
