use std::future::pending;
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use tenax_sandbox::Sandbox;
use tenax_sandbox::command::{Ending, Running, ShellState};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(300);

/// A command that keeps running, and has written a line to `$READY`.
pub struct Background {
    running: Running,
    pub said: String,
}

impl Background {
    pub async fn start(sandbox: &Sandbox, script: &str) -> Self {
        sandbox.create_workspace().unwrap();
        let folder = tempfile::tempdir_in(sandbox.folder()).unwrap();
        let fifo = folder.path().join("ready");
        mkfifoat(CWD, &fifo, Mode::RWXU).unwrap();
        let mut lines = BufReader::new(pipe::OpenOptions::new().open_receiver(&fifo).unwrap()).lines();
        let script = format!("export READY={fifo:?}; {script}");
        let running = Running::start(sandbox, &ShellState::default(), &script).await.unwrap();
        Self { running, said: timeout(PATIENCE, lines.next_line()).await.unwrap().unwrap().unwrap() }
    }

    pub async fn assert_succeeds(self) {
        let outcome = self.running.finish(PATIENCE, pending()).await.unwrap();
        assert_eq!(outcome.ending, Ending::SUCCESS, "{outcome:?}");
    }

    pub async fn stop(self) -> Ending {
        self.running.finish(PATIENCE, async {}).await.unwrap().ending
    }
}
