//! Commands that go on after their call has returned. Each belongs to one session, and dies with
//! that session's `/stop` and with the daemon.

use std::collections::HashMap;
use std::io;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tenax_core::ids::SessionId;
use tenax_core::text::{headline, tail};
use tenax_core::wait::{OUTSIDE_DATA_BYTES, Wake};
use tenax_sandbox::command::{Running, ShellState};
use tenax_sandbox::{Output, Sandbox};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

/// For each session. Past it, the oldest that has ended is forgotten.
const MAX_KEPT: usize = 16;
const FORGET_AFTER: Duration = Duration::from_secs(48 * 3600);

/// Dropping it kills them all.
#[derive(Debug, Default)]
pub struct Processes(Mutex<HashMap<SessionId, Vec<Entry>>>);

type Entry = (Process, AbortOnDropHandle<()>);

#[derive(Clone, Debug)]
pub struct Process {
    /// Random, so that an id from before a restart finds nothing.
    pub id: String,
    pub command: String,
    pub began: Instant,
    pub output: Output,
    /// How it ended, once it has.
    ending: watch::Receiver<Option<String>>,
    kill: CancellationToken,
}

impl Process {
    fn is_running(&self) -> bool {
        self.ending.borrow().is_none()
    }

    /// Returns how the process ended, or `None` while it runs.
    pub fn ending(&self) -> Option<String> {
        self.ending.borrow().clone()
    }

    /// Begins to end the process, and returns at once.
    pub fn stop(&self) {
        self.kill.cancel();
    }

    /// Waits for the process to end, and returns how it did. It gives `None` if the daemon is stopping.
    pub async fn ended(&mut self) -> Option<String> {
        self.ending.wait_for(Option::is_some).await.ok()?.clone()
    }
}

impl Processes {
    pub fn of(&self, session: SessionId) -> Vec<Process> {
        self.0.lock().get(&session).into_iter().flatten().map(|(process, _)| process.clone()).collect()
    }

    pub fn find(&self, session: SessionId, id: &str) -> Option<Process> {
        self.of(session).into_iter().find(|process| process.id.eq_ignore_ascii_case(id.trim()))
    }

    fn add(&self, session: SessionId, entry: Entry) {
        let mut sessions = self.0.lock();
        sessions.retain(|_, kept| {
            kept.retain(|(process, _)| process.began.elapsed() < FORGET_AFTER);
            !kept.is_empty()
        });
        let kept = sessions.entry(session).or_default();
        if kept.len() >= MAX_KEPT
            && let Some(oldest) = kept.iter().position(|(process, _)| !process.is_running())
        {
            drop(kept.remove(oldest));
        }
        kept.push(entry);
    }

    pub async fn start(
        &self,
        session: SessionId,
        sandbox: &Sandbox,
        state: &ShellState,
        command: String,
        limit: Duration,
    ) -> io::Result<String> {
        if self.count_running(session) >= MAX_KEPT {
            return Err(io::Error::other(format!(
                "{MAX_KEPT} processes are running already; kill one first"
            )));
        }
        let running = Running::start(sandbox, state, &command).await?;
        let (ended, ending) = watch::channel(None);
        let (id, kill) = (format!("p{:06x}", rand::random_range(0..1 << 24)), CancellationToken::new());
        let (began, output) = (Instant::now(), running.output());
        let process = Process { id: id.clone(), command, began, output, ending, kill: kill.clone() };
        let task = tokio::spawn(async move {
            ended.send_replace(Some(match kill.run_until_cancelled(running.finish(limit)).await {
                Some(Ok(outcome)) => outcome.ending.to_string(),
                Some(Err(cause)) => format!("outcome unknown: {cause}"),
                None => "killed on request".to_owned(),
            }));
        });
        self.add(session, (process, AbortOnDropHandle::new(task)));
        Ok(id)
    }

    /// Waits for one of the session's processes to end.
    pub async fn wait_for(&self, session: SessionId, id: &str) -> Wake {
        let mut process = self.find(session, id);
        match (async { process.as_mut()?.ended().await }.await, process) {
            (Some(ending), Some(Process { command, output, .. })) => Wake {
                cause: format!("process {id} ended ({ending}): {}", headline(&command, 100)),
                outside_data: Some(tail(output.text().trim_end(), OUTSIDE_DATA_BYTES).to_owned()),
            },
            _ => Wake {
                cause: format!("process {id} was lost when Tenax restarted (outcome unknown)"),
                outside_data: None,
            },
        }
    }

    pub fn count_running(&self, session: SessionId) -> usize {
        self.of(session).iter().filter(|process| process.is_running()).count()
    }

    pub fn stop(&self, session: SessionId) {
        self.of(session).iter().for_each(Process::stop);
    }

    /// Kills and forgets those of every session.
    pub fn abandon_all(&self) {
        self.0.lock().clear();
    }
}
