//! Requests to read the settings again. The gateway knows no files, so it passes them to the binary, in one queue.

use std::fmt;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

/// The most names that an answer spells out in one list.
const MOST_NAMES: usize = 40;

/// A request, which is answered by sending the outcome.
pub type ReloadRequest = oneshot::Sender<Result<Reloaded, NotReloaded>>;

/// What a reload has done. It names keys and variables, and never gives their values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reloaded {
    /// The keys, variables and skills whose change is now in force.
    pub changed: Vec<String>,
    /// The keys whose change waits for a restart.
    pub needs_restart: Vec<String>,
    /// Sentences on what followed, such as a platform that was restarted.
    pub notes: Vec<String>,
}

/// The reason why the settings are as they were.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotReloaded {
    #[error("Nothing was reloaded, and the old settings stay. {0}")]
    Refused(String),
    #[error(
        "Nothing was reloaded, because Tenax is stopping or is not fully set up. It reads the settings at its next start."
    )]
    Unavailable,
}

#[derive(Default)]
pub(crate) struct Reloads(Mutex<Option<mpsc::UnboundedSender<ReloadRequest>>>);

impl Reloads {
    /// Returns the queue on which all later requests come.
    pub fn listen(&self) -> mpsc::UnboundedReceiver<ReloadRequest> {
        let (sender, requests) = mpsc::unbounded_channel();
        *self.0.lock() = Some(sender);
        requests
    }

    /// Asks for a reload, and waits for its outcome. Dropping the future does not stop it.
    pub async fn request(&self) -> Result<Reloaded, NotReloaded> {
        let (request, outcome) = oneshot::channel();
        self.0.lock().as_ref().and_then(|queue| queue.send(request).ok()).ok_or(NotReloaded::Unavailable)?;
        outcome.await.unwrap_or(Err(NotReloaded::Unavailable))
    }
}

impl fmt::Display for Reloaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.changed[..], &self.needs_restart[..]) {
            ([], []) => write!(f, "Reloaded. No setting has changed.")?,
            ([], _) => write!(f, "Reloaded.")?,
            (changed, _) => write!(f, "Reloaded. Changed: {}.", listed(changed))?,
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))?;
        if !self.needs_restart.is_empty() {
            write!(f, "\nStill needs a restart: {}.", listed(&self.needs_restart))?;
        }
        Ok(())
    }
}

fn listed(names: &[String]) -> String {
    match names.split_at_checked(MOST_NAMES) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
