//! What a chat sees while a turn runs: typing, one message of tool lines, and the reply as it is
//! written. All of it is paced and may be lost.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tenax_adapter::{Adapter, SendError, Sent};
use tenax_core::duration;
use tenax_core::ids::PieceId;
use tenax_core::outbound::{Kind, Piece, Progress, Text};
use tenax_core::text::headline;
use tokio::sync::{Semaphore, oneshot};

use crate::runtime::Uptime;
use crate::services::Services;

/// The delay before a preview is shown. What is over sooner needs none.
const DELAY: Duration = Duration::from_millis(400);
/// The time limit of a preview's call. It is short, since real messages wait behind it.
const TIMEOUT: Duration = Duration::from_secs(3);
const TOOL_LINES: usize = 12;
/// The most characters in the tool lines, which is what one message holds on any platform that can edit it.
const TOOL_LINE_CHARS: usize = 1600;
const REMARK_CHARS: usize = 400;
/// The most of a reply that is kept for its preview. Only the first piece of a reply is previewed, and no platform's is longer.
const DRAFT_BYTES: usize = 20_000;

/// The cause that a panic in an adapter is given.
pub(super) const BUG: &str = "the adapter hit a bug; please report it with the log";

pub(super) struct Preview {
    services: Arc<Services>,
    typing_signs: Arc<Semaphore>,
    adapter: Arc<dyn Adapter>,
    chat: String,
    working: bool,
    silent: bool,
    typing_due: Option<Uptime>,
    typing_shown: bool,
    tools: Pane<ToolLines>,
    draft: Pane<String>,
    not_before: Uptime,
}

/// A message that is sent once and then edited.
#[derive(Default)]
struct Pane<T> {
    content: T,
    changed_at: Option<Uptime>,
    shown: Option<Shown>,
    /// A send went wrong. Another might leave two of it in the chat.
    broken: bool,
}

#[derive(Clone)]
struct Shown {
    post: String,
    text: String,
}

#[derive(Default)]
struct ToolLines {
    lines: VecDeque<String>,
    dropped: usize,
}

impl<T> Pane<T> {
    fn change(&mut self, now: Uptime) -> &mut T {
        if !self.broken {
            self.changed_at.get_or_insert(now);
        }
        &mut self.content
    }

    fn settle(&mut self, result: Result<Option<Shown>, SendError>) -> Result<(), SendError> {
        self.changed_at = None;
        self.broken = result.as_ref().is_err_and(|error| !matches!(error, SendError::RateLimited { .. }));
        self.shown = result?;
        Ok(())
    }
}

impl ToolLines {
    fn push(&mut self, line: String) {
        self.lines.push_back(line);
        let chars = |lines: &VecDeque<String>| lines.iter().map(|line| line.chars().count()).sum::<usize>();
        while self.lines.len() > TOOL_LINES || chars(&self.lines) > TOOL_LINE_CHARS {
            self.lines.pop_front();
            self.dropped += 1;
        }
    }

    /// Puts `line` in the place of `running`. That need not be the last line, since child agents work side by side.
    fn finish(&mut self, running: &str, line: String) {
        match self.lines.iter_mut().rfind(|it| *it == running) {
            Some(running) => *running = line,
            None => self.push(line),
        }
    }

    fn text(&self) -> String {
        let earlier = (self.dropped > 0).then(|| format!("… {} earlier", self.dropped));
        earlier.into_iter().chain(self.lines.iter().cloned()).collect::<Vec<_>>().join("\n")
    }
}

impl Preview {
    pub fn new(
        services: Arc<Services>,
        adapter: Arc<dyn Adapter>,
        chat: &str,
        typing_signs: Arc<Semaphore>,
    ) -> Self {
        Self {
            services,
            typing_signs,
            adapter,
            chat: chat.to_owned(),
            working: false,
            silent: false,
            typing_due: None,
            typing_shown: false,
            tools: Pane::default(),
            draft: Pane::default(),
            not_before: Uptime::ZERO,
        }
    }

    /// Goes on with the platform's present adapter, which a reload may have changed.
    pub fn use_adapter(&mut self, adapter: Arc<dyn Adapter>) {
        self.adapter = adapter;
    }

    pub fn is_over(&self) -> bool {
        !self.working && !self.typing_shown
    }

    /// Returns the time at which [`refresh`](Self::refresh) has something to show.
    pub fn due(&self) -> Option<Uptime> {
        self.panes_due().into_iter().chain(self.typing_due).min()
    }

    fn panes_due(&self) -> Option<Uptime> {
        let changed_at = self.tools.changed_at.into_iter().chain(self.draft.changed_at).min()?;
        Some((changed_at + DELAY).max(self.not_before))
    }

    pub async fn follow(&mut self, progress: Progress) -> Result<(), SendError> {
        let now = self.services.clock.uptime();
        match progress {
            Progress::Queued => self.type_soon(),
            Progress::Began { silent } => {
                (self.working, self.silent) = (true, silent);
                self.tools = Pane::default();
                self.type_soon();
                return self.discard_draft().await;
            }
            Progress::Ended | Progress::Idle => return self.end().await,
            // A worker that was stopped may still have had something to show.
            _ if !self.working || self.adapter.editor().is_none() => {}
            // In a goal's step, what is being written may turn out to be a remark.
            Progress::Text(_) if self.silent || self.draft.content.len() > DRAFT_BYTES => {}
            Progress::Text(more) => *self.draft.change(now) += &more[..more.floor_char_boundary(DRAFT_BYTES)],
            Progress::Discarded => return self.discard_draft().await,
            Progress::ToolBegan { label } => self.tools.change(now).push(format!("{label} …")),
            Progress::ToolEnded { label, took, failed } => {
                let outcome = if failed { ", failed" } else { "" };
                let line = format!("{label} ({}{outcome})", duration::show(took));
                self.tools.change(now).finish(&format!("{label} …"), line);
            }
        }
        Ok(())
    }

    /// Shows what the agent has said on its way to a tool, among the tool lines.
    pub async fn remark(&mut self, words: &str) -> Result<(), SendError> {
        if self.working && self.adapter.editor().is_some() {
            self.tools
                .change(self.services.clock.uptime())
                .push(format!("💬 {}", headline(words, REMARK_CHARS)));
        }
        self.discard_draft().await
    }

    /// Makes one call to the platform, for whatever is due.
    pub async fn refresh(&mut self) -> Result<(), SendError> {
        let now = self.services.clock.uptime();
        if self.panes_due().is_some_and(|due| due <= now) {
            return if self.owes_tool_lines() {
                self.show_tool_lines().await
            } else {
                self.show_draft().await
            };
        }
        self.typing_due = None;
        let Some(typing) = self.adapter.typing() else { return Ok(()) };
        self.typing_due = self.working.then(|| now + typing.renew_every());
        let Ok(_permit) = self.typing_signs.try_acquire() else {
            self.typing_due = self.working.then(|| now + typing.renew_every().mul_f64(rand::random()));
            return Ok(());
        };
        self.typing_shown = true;
        briefly(typing.set(&self.chat, true)).await
    }

    pub fn owes_tool_lines(&self) -> bool {
        self.tools.changed_at.is_some()
    }

    pub async fn show_tool_lines(&mut self) -> Result<(), SendError> {
        let shown = self.show(self.tools.shown.clone(), Text::Plain(self.tools.content.text()), true).await;
        self.tools.settle(shown)
    }

    async fn show_draft(&mut self) -> Result<(), SendError> {
        let text = Text::Markdown(self.draft.content.clone());
        let shown = self.show(self.draft.shown.clone(), text, self.silent).await;
        self.draft.settle(shown)
    }

    async fn show(
        &mut self,
        shown: Option<Shown>,
        text: Text,
        silent: bool,
    ) -> Result<Option<Shown>, SendError> {
        let first_piece = self.adapter.format().render(&text).into_iter().next();
        let (Some(editor), Some(text)) = (self.adapter.editor(), first_piece) else { return Ok(shown) };
        self.not_before = self.services.clock.uptime() + editor.pace(&self.chat);
        let post = match shown {
            Some(shown) if shown.text == text => shown.post,
            Some(Shown { post, .. }) => {
                briefly(editor.edit(&self.chat, &post, &text)).await.map(|()| post)?
            }
            None => {
                let id = PieceId(self.services.store.next_id());
                let piece = Piece { id, text: text.clone(), kind: Kind::Reply, silent };
                let sent = self.send_or_take_back(piece).await?;
                self.note_message();
                sent.id
            }
        };
        Ok(Some(Shown { post, text }))
    }

    /// Sends a preview's message. A platform may sit out a short rate limit before it answers, so a send that
    /// outlasts the time limit goes on in the background, and its message is then deleted.
    async fn send_or_take_back(&self, piece: Piece) -> Result<Sent, SendError> {
        let (adapter, chat, (report, outcome)) =
            (self.adapter.clone(), self.chat.clone(), oneshot::channel());
        self.services.tasks.spawn(async move {
            if let Err(Ok(Sent { id, .. })) = report.send(adapter.send(&chat, &piece).await)
                && let Some(editor) = adapter.editor()
                && let Err(error) = editor.delete(&chat, &id).await
            {
                tracing::debug!(chat, "a late preview could not be deleted: {error}");
            }
        });
        briefly(async { outcome.await.unwrap_or(Err(SendError::Uncertain(BUG.into()))) }).await
    }

    /// Turns the draft into the reply's first piece. `None` means that it has to be sent instead.
    pub async fn become_reply(&mut self, piece: &Piece) -> Option<Result<Sent, SendError>> {
        if piece.kind != Kind::Reply {
            return None;
        }
        let draft = std::mem::take(&mut self.draft).shown?;
        let editor = self.adapter.editor()?;
        let edited = if draft.text == piece.text {
            Ok(())
        } else {
            editor.edit(&self.chat, &draft.post, &piece.text).await
        };
        match edited {
            Ok(()) => Some(Ok(Sent { id: draft.post, at: self.services.clock.now() })),
            Err(limited @ SendError::RateLimited { .. }) => {
                self.draft.shown = Some(draft);
                Some(Err(limited))
            }
            Err(_) => {
                briefly(editor.delete(&self.chat, &draft.post)).await.ok();
                None
            }
        }
    }

    /// Notes that a message was sent, since platforms then take the typing sign away.
    pub fn note_message(&mut self) {
        if self.working && self.adapter.typing().is_some() {
            self.typing_due = Some(self.services.clock.uptime() + DELAY);
        }
    }

    pub async fn remove_buttons(&self, post: &str, text: &str) -> Result<(), SendError> {
        match self.adapter.editor() {
            Some(editor) => briefly(editor.edit(&self.chat, post, text)).await,
            None => Ok(()),
        }
    }

    fn type_soon(&mut self) {
        if self.adapter.typing().is_some() {
            self.typing_due.get_or_insert(self.services.clock.uptime() + DELAY);
        }
    }

    async fn end(&mut self) -> Result<(), SendError> {
        (self.working, self.typing_due) = (false, None);
        let was_typing = std::mem::take(&mut self.typing_shown);
        self.discard_draft().await?;
        if self.owes_tool_lines() {
            self.show_tool_lines().await?;
        }
        match self.adapter.typing() {
            Some(typing) if was_typing => briefly(typing.set(&self.chat, false)).await,
            _ => Ok(()),
        }
    }

    async fn discard_draft(&mut self) -> Result<(), SendError> {
        match (std::mem::take(&mut self.draft).shown, self.adapter.editor()) {
            (Some(draft), Some(editor)) => briefly(editor.delete(&self.chat, &draft.post)).await,
            _ => Ok(()),
        }
    }
}

/// Awaits a call to the platform, which may neither take long nor end the courier by a panic.
async fn briefly<T>(call: impl Future<Output = Result<T, SendError>>) -> Result<T, SendError> {
    let late = |_| Err(SendError::Uncertain("the platform was slow to answer".into()));
    let call =
        AssertUnwindSafe(call).catch_unwind().map(|it| it.unwrap_or(Err(SendError::Uncertain(BUG.into()))));
    tokio::time::timeout(TIMEOUT, call).await.unwrap_or_else(late)
}
