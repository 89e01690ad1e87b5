//! Commands that go on after their call has returned. Each belongs to one session, and ends with
//! that session's `/stop` and with the daemon.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tenax_core::author::Author;
use tenax_core::ids::SessionId;
use tenax_core::text::{headline, tail};
use tenax_core::wait::{OUTSIDE_DATA_BYTES, Wake};
use tenax_sandbox::command::{Running, ShellState};
use tenax_sandbox::{Output, Sandbox};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::process_record::ProcessRecord;

/// The most processes that are kept for one session. Past it, the oldest that has ended is forgotten.
const MOST_PER_SESSION: usize = 16;
const FORGET_AFTER: Duration = Duration::from_secs(48 * 3600);

/// The background processes of every session. Dropping it ends them all.
#[derive(Debug)]
pub struct Processes {
    sessions: Mutex<HashMap<SessionId, Vec<Entry>>>,
    /// The most that may run at once, in all sessions together.
    most_running: usize,
    /// The permits, of which each running process holds one.
    slots: Arc<Semaphore>,
}

/// A process, with the task that reads its output and waits for its end.
type Entry = (Process, AbortOnDropHandle<()>);

/// One background process, which may have ended. Clones share it.
#[derive(Clone, Debug)]
pub struct Process {
    /// A random id, so that one from before a restart finds nothing.
    pub id: String,
    pub command: String,
    pub began: Instant,
    pub author: Author,
    /// The working folder in which it was started.
    folder: PathBuf,
    pub output: Output,
    ending: watch::Receiver<Option<String>>,
    stop: CancellationToken,
}

impl Process {
    /// Returns whether the process runs, and has not been told to stop.
    fn is_running(&self) -> bool {
        self.ending.borrow().is_none() && !self.stop.is_cancelled()
    }

    /// Returns how the process ended, or `None` until it has.
    pub fn ending(&self) -> Option<String> {
        self.ending.borrow().clone()
    }

    /// Begins to end the process, and returns at once.
    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// Waits for the process to end, and returns how it did. It gives `None` if the daemon is stopping.
    pub async fn ended(&mut self) -> Option<String> {
        self.ending.wait_for(Option::is_some).await.ok()?.clone()
    }
}

impl Processes {
    /// Makes room for `most_running` processes, in all sessions together.
    pub fn new(most_running: usize) -> Self {
        Self { sessions: Mutex::default(), most_running, slots: Arc::new(Semaphore::new(most_running)) }
    }

    /// Lists a session's processes, the oldest first.
    pub fn of(&self, session: SessionId) -> Vec<Process> {
        self.sessions.lock().get(&session).into_iter().flatten().map(|(process, _)| process.clone()).collect()
    }

    /// Finds one of a session's processes by its id, in any letter case.
    pub fn find(&self, session: SessionId, id: &str) -> Option<Process> {
        self.of(session).into_iter().find(|process| process.id.eq_ignore_ascii_case(id.trim()))
    }

    /// Starts `command` in the background, and returns its id.
    pub async fn start(
        &self,
        session: SessionId,
        author: &Author,
        sandbox: &Sandbox,
        state: &ShellState,
        command: String,
        limit: Duration,
    ) -> io::Result<String> {
        if self.count_running(session) >= MOST_PER_SESSION {
            return Err(io::Error::other(format!(
                "{MOST_PER_SESSION} processes are running already; kill one first"
            )));
        }
        let slot = self.slots.clone().try_acquire_owned().map_err(|_| {
            io::Error::other(format!(
                "all chats together have {} background processes, which is the most that Tenax has room for; \
                 kill one of this session's, try again later, or run the command in the foreground",
                self.most_running
            ))
        })?;
        let running = Running::start(sandbox, state, &command).await?;
        let (ended, ending) = watch::channel(None);
        let (id, stop) = (format!("p{:06x}", rand::random_range(0..1 << 24)), CancellationToken::new());
        let record = ProcessRecord::create(sandbox.home(), session, &id, &command).await?;
        let (began, output) = (Instant::now(), running.output());
        let (author, folder) = (author.clone(), sandbox.folder().to_owned());
        let process =
            Process { id: id.clone(), command, began, author, folder, output, ending, stop: stop.clone() };
        let task = tokio::spawn(async move {
            let ending = match running.finish(limit, stop.cancelled()).await {
                Ok(outcome) if outcome.left_processes => {
                    format!("{}; processes that it left behind were ended", outcome.ending)
                }
                Ok(outcome) => outcome.ending.to_string(),
                Err(cause) => format!("outcome unknown: {cause}"),
            };
            drop(slot);
            record.remove().await;
            ended.send_replace(Some(ending));
        });
        self.add(session, (process, AbortOnDropHandle::new(task)));
        Ok(id)
    }

    fn add(&self, session: SessionId, entry: Entry) {
        let mut sessions = self.sessions.lock();
        sessions.retain(|_, kept| {
            kept.retain(|(process, _)| process.began.elapsed() < FORGET_AFTER);
            !kept.is_empty()
        });
        let kept = sessions.entry(session).or_default();
        if kept.len() >= MOST_PER_SESSION
            && let Some(oldest) = kept.iter().position(|(process, _)| !process.is_running())
        {
            drop(kept.remove(oldest));
        }
        kept.push(entry);
    }

    /// Waits for one of the session's processes to end, and returns the news for its goal.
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

    /// Lists the sessions with a process that has not ended, in `folder` or in a folder around or within it.
    pub fn sessions_in(&self, folder: &Path) -> Vec<SessionId> {
        let is_there = |(process, _): &Entry| {
            process.ending.borrow().is_none()
                && (process.folder.starts_with(folder) || folder.starts_with(&process.folder))
        };
        self.sessions
            .lock()
            .iter()
            .filter(|(_, kept)| kept.iter().any(is_there))
            .map(|(session, _)| *session)
            .collect()
    }

    /// Begins to end the processes that `is_meant` picks by their session and author, and returns at once.
    pub fn stop_those(&self, is_meant: impl Fn(SessionId, &Author) -> bool) {
        for (session, kept) in self.sessions.lock().iter() {
            let meant = kept.iter().filter(|(process, _)| is_meant(*session, &process.author));
            meant.for_each(|(process, _)| process.stop());
        }
    }

    /// Begins to end the processes of every session, and forgets them.
    pub fn abandon_all(&self) {
        self.sessions.lock().clear();
    }
}
