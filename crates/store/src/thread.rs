//! A thread for futures that block.

use std::io;
use std::sync::mpsc;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// A thread that lasts as long as this value. With one from tokio's pool, a commit would fail whenever the system
/// has no new thread to give, as when a command has used up the container's processes.
pub(crate) struct Thread(mpsc::Sender<BoxFuture<'static, ()>>);

impl Thread {
    pub fn start(name: &str) -> io::Result<Self> {
        let ((sender, futures), runtime) = (mpsc::channel::<BoxFuture<'static, ()>>(), Handle::current());
        std::thread::Builder::new()
            .name(name.into())
            .spawn(move || futures.iter().for_each(|it| runtime.block_on(it)))?;
        Ok(Self(sender))
    }

    /// Runs `work` on the thread. It returns `None` if the thread has panicked.
    pub async fn run<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Option<T> {
        let (sender, result) = oneshot::channel();
        self.0.send(work.map(|done| drop(sender.send(done))).boxed()).ok()?;
        result.await.ok()
    }
}
