//! The one way into the sandbox: [`Sandbox::confine`].
//!
//! Landlock restricts a thread and all that it starts. So each piece of work gets a thread of its
//! own, which restricts itself, opens the file or spawns the shell, and ends. The kernel judges
//! every path as it is opened, which leaves no check for a symlink to outrun.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;

use tokio::runtime::Handle;

use crate::grants::{SHARED_MEMORY, TMP};
use crate::sandbox::Sandbox;
use crate::{guard, kernel};

/// The kind of work that is done in the sandbox.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Spawning a command.
    Command,
    /// Using files from the daemon's own process. `/proc` is closed, since `self` would be the daemon.
    Files,
}

impl Sandbox {
    /// Runs blocking `work` inside the sandbox. When this returns, the thread that did it is gone.
    pub async fn confine<T: Send + 'static>(
        &self,
        purpose: Purpose,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (sandbox, runtime) = (self.clone(), Handle::current());
        let confined = tokio::task::spawn_blocking(move || {
            sandbox.create_folders()?;
            let mut grants = sandbox.grants();
            match purpose {
                Purpose::Command => grants.extend(guard::grants_for_own_sockets(&sandbox, &grants)),
                Purpose::Files => grants.retain(|grant| !grant.path.starts_with("/proc")),
            }
            kernel::confine(&grants, sandbox.policy.config.network, || {
                let _runtime = runtime.enter();
                work()
            })
        });
        confined.await?
    }

    /// Makes the folders that the sandbox needs. They may be new, or a command may have deleted them.
    fn create_folders(&self) -> io::Result<()> {
        let needed = [
            Some(&self.account.home),
            (!self.opens_scratch(TMP)).then_some(&self.account.temp),
            (!self.opens_scratch(SHARED_MEMORY)).then_some(&self.account.shared_memory),
            self.review.as_ref().map(|review| &review.scratch),
        ];
        for folder in needed.into_iter().flatten() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        self.create_workspace()
    }
}
