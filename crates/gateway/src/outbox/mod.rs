//! Storing what is to be said.
//!
//! A text is rendered, split and stored in the transaction that causes it. After the commit its
//! pieces go down the chat's line to a courier, or to the `feed` of a local chat. Progress takes the
//! same way without being stored, so the two arrive in the order in which they happened.

mod drafts;
mod feed;
mod lines;
mod outgoing;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tenax_adapter::markup::gist;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_core::outbound::{Kind, NoticeKind, Piece, Text, Update};
use tenax_core::session::Scope;
use tenax_core::terms::{Detail, Outlet, Terms};
use tenax_store::{Result, Store, Tx, outbox};
use tokio_util::sync::CancellationToken;

use crate::platforms::{Platform, Platforms};
use crate::runtime::Clock;
use drafts::Drafts;
pub use feed::Feed;
use feed::Feeds;
pub(crate) use lines::{Line, Lines, Order};
pub(crate) use outgoing::Outgoing;

/// The length in bytes from which a reply is rendered on another thread.
const LONG_REPLY: usize = 32 << 10;

pub(crate) struct Outbox {
    platforms: Arc<Platforms>,
    clock: Clock,
    lines: Arc<Lines>,
    feeds: Arc<Feeds>,
    drafts: Arc<Drafts>,
    told_of_full_disk: Mutex<HashSet<ChatKey>>,
}

impl Outbox {
    pub fn new(platforms: Arc<Platforms>, clock: Clock) -> Self {
        Self {
            platforms,
            clock,
            lines: Arc::default(),
            feeds: Arc::default(),
            drafts: Arc::default(),
            told_of_full_disk: Mutex::default(),
        }
    }

    /// Stores `outgoing` for wherever the chat's terms send it, and returns the id of its last piece.
    /// `scope` is `None` for what belongs to no session, such as a pairing code.
    pub async fn post(
        &self,
        db: &mut Tx,
        chat: &ChatKey,
        scope: Option<Scope>,
        outgoing: Outgoing,
    ) -> Result<PieceId> {
        if outgoing.kind == Kind::Reply {
            let (drafts, chat) = (self.drafts.clone(), chat.clone());
            db.after_commit(move || drafts.remove(&chat));
        }
        let Terms { detail, outlet, .. } = self.platforms.terms(chat);
        let is_left_out = match detail {
            Detail::Everything => false,
            Detail::Results => outgoing.silent && matches!(outgoing.kind, Kind::Notice(_)),
            Detail::Essentials => outgoing.dispensable,
        };
        match outlet {
            Outlet::Here if !is_left_out => {
                self.store(db, chat, self.platforms.of(chat), scope, outgoing).await
            }
            Outlet::Relay(to) if !is_left_out => {
                // In the other chat it is no reply, and must not take the place of one that is being written.
                let kind = match outgoing.kind {
                    Kind::File => Kind::File,
                    Kind::Notice(kind) | Kind::Urgent(kind) => Kind::Notice(kind),
                    Kind::Reply | Kind::Request(_) => Kind::Notice(NoticeKind::Info),
                };
                let platform = self.platforms.of(&to);
                let address = platform.as_ref().and_then(|platform| platform.adapter().respell(to.address()));
                let to = ChatKey::new(to.platform(), address.as_deref().unwrap_or(to.address()));
                self.store(db, &to, platform, scope, Outgoing { kind, ..outgoing }).await
            }
            _ => self.store(db, chat, None, scope, outgoing).await,
        }
    }

    /// Renders a long reply on another thread, before its transaction, since it would hold up every other chat.
    pub async fn render_ahead(&self, chat: &ChatKey, markdown: &str) -> Option<Vec<String>> {
        if markdown.len() < LONG_REPLY {
            return None;
        }
        let platform = match self.platforms.terms(chat).outlet {
            Outlet::Here => self.platforms.of(chat),
            Outlet::Relay(to) => self.platforms.of(&to),
            Outlet::Nowhere => None,
        };
        let (format, text) = (platform?.adapter().format(), Text::Markdown(markdown.to_owned()));
        tokio::task::spawn_blocking(move || format.render(&text)).await.ok()
    }

    /// Splits `outgoing` into pieces and stores them. Without a platform they go into the chat's log.
    async fn store(
        &self,
        db: &mut Tx,
        chat: &ChatKey,
        platform: Option<Arc<Platform>>,
        scope: Option<Scope>,
        outgoing: Outgoing,
    ) -> Result<PieceId> {
        if platform.is_some() {
            self.show_followers(db, chat, || outgoing.clone());
        }
        let mark = platform.as_ref().map_or('/', |platform| platform.adapter().command_mark());
        let Outgoing { text, kind, silent, mut content, rendered, .. } = outgoing.with_command_mark(mark);
        let opening = if platform.is_some() { gist(&text) } else { String::new() };
        let texts = match (&platform, text) {
            (Some(platform), text) if kind != Kind::File => {
                rendered.unwrap_or_else(|| platform.adapter().format().render(&text))
            }
            (_, Text::Plain(whole) | Text::Markdown(whole)) => vec![whole],
        };
        let (mut first, mut id) = (None, PieceId(0));
        let mut texts = texts.into_iter().peekable();
        while let Some(text) = texts.next() {
            id = PieceId(db.next_id());
            first.get_or_insert(id);
            let kind = match kind {
                Kind::Request(_) if texts.peek().is_some() => Kind::Notice(NoticeKind::Info),
                kind => kind,
            };
            let piece = Piece { id, text, kind, silent };
            if platform.is_some() {
                let gist = if first == Some(id) { opening.clone() } else { format!("More of: {opening}") };
                outbox::add_pending(db, chat, scope, &piece, &gist, self.clock.now()).await?;
                self.order_after_commit(db, chat, Order::Send(piece));
            } else {
                outbox::add_logged(db, chat, scope, &piece, self.clock.now()).await?;
                let (feeds, chat) = (self.feeds.clone(), chat.clone());
                db.after_commit(move || feeds.publish(&chat, Update::Piece(piece)));
            }
            if let Some(content) = content.take() {
                outbox::attach(db, id, content).await?;
            }
        }
        if let Some(first) = first.filter(|first| kind == Kind::Reply && *first != id) {
            outbox::mark_rest_of_reply(db, chat, first).await?;
        }
        Ok(id)
    }

    /// Passes `update` to the chat at once, without storing it.
    pub fn show(&self, chat: &ChatKey, update: Update) {
        if let Update::Progress(progress) = &update {
            self.drafts.follow(chat, progress);
        }
        if self.feeds.is_followed(chat) {
            self.feeds.publish(chat, update.clone());
        }
        if let Some(platform) = self.platforms.of(chat) {
            self.lines.send(&platform, chat, update.into());
        }
    }

    /// Shows something of a platform's chat, whole and unrendered, to whoever follows it once `db` has committed.
    pub fn show_followers(&self, db: &mut Tx, chat: &ChatKey, outgoing: impl FnOnce() -> Outgoing) {
        if self.feeds.is_followed(chat) {
            let Outgoing { text: Text::Plain(text) | Text::Markdown(text), kind, silent, .. } = outgoing();
            let (feeds, chat) = (self.feeds.clone(), chat.clone());
            let piece = Piece { id: PieceId(db.next_id()), text, kind, silent };
            db.after_commit(move || feeds.publish(&chat, Update::Piece(piece)));
        }
    }

    /// Gives the chat's courier an order once `db` has committed. A local chat has no courier.
    pub fn order_after_commit(&self, db: &mut Tx, chat: &ChatKey, order: Order) {
        if let Some(platform) = self.platforms.of(chat) {
            let (lines, chat) = (self.lines.clone(), chat.clone());
            db.after_commit(move || lines.send(&platform, &chat, order));
        }
    }

    /// Notes that `chat` is being told that the disk is full, and returns whether that is news to it.
    pub fn note_told_of_full_disk(&self, chat: &ChatKey) -> bool {
        self.told_of_full_disk.lock().insert(chat.clone())
    }

    pub fn forget_full_disk(&self) {
        self.told_of_full_disk.lock().clear();
    }

    /// Returns what has been written so far of the chat's next reply.
    pub fn draft(&self, chat: &ChatKey) -> Option<String> {
        self.drafts.of(chat)
    }

    pub fn lines(&self) -> &Lines {
        &self.lines
    }

    /// Opens a chat's feed just after `cursor`. It ends when `stopping` fires.
    pub async fn follow(
        &self,
        store: Store,
        stopping: CancellationToken,
        chat: &ChatKey,
        cursor: PieceId,
    ) -> Result<Feed> {
        Feed::open(self.feeds.clone(), store, stopping, chat, cursor).await
    }
}
