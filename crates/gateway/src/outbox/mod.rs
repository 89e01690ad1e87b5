//! The way out.
//!
//! A text is rendered, split and stored in the transaction that causes it. After the commit its
//! pieces go to the chat's `courier`, or to the `feed` of a local chat. Progress takes the same
//! way without being stored, so the two arrive in the order in which they happened.

mod bounce;
mod courier;
mod feed;
mod files;
mod meter;
mod preview;
mod window;

use std::sync::Arc;

use tenax_core::file::Document;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_core::outbound::{Kind, Piece, Text, Update};
use tenax_core::terms::{Detail, Outlet, Terms};
use tenax_store::{Result, Tx};

use crate::desk::Answer;
use crate::hub::Hub;
use crate::platform::Platform;
pub(crate) use courier::Couriers;
use courier::{Errand, Order};
pub use feed::Feed;
pub(crate) use feed::Feeds;

/// Something to say, before it is fitted to a platform.
pub(crate) struct Outgoing {
    text: Text,
    kind: Kind,
    silent: bool,
    /// A chat that is told only [`Detail::Essentials`] does without it.
    dispensable: bool,
    is_refusal: bool,
    /// Of a [`Kind::File`].
    content: Option<Vec<u8>>,
}

impl Outgoing {
    pub fn new(text: Text, kind: Kind) -> Self {
        Self { text, kind, silent: false, dispensable: false, is_refusal: false, content: None }
    }

    pub fn reply(markdown: String) -> Self {
        Self::new(Text::Markdown(markdown), Kind::Reply)
    }

    pub fn notice(text: impl ToString) -> Self {
        Self::new(Text::Plain(text.to_string()), Kind::Notice)
    }

    pub fn answer(answer: Answer) -> Self {
        answer.map_or_else(|refusal| Self::notice(refusal).refusal(), Self::notice)
    }

    pub fn file(Document { name, content }: Document) -> Self {
        Self { content: Some(content), ..Self::new(Text::Plain(name), Kind::File) }
    }

    pub fn urgent(text: impl ToString) -> Self {
        Self::new(Text::Plain(text.to_string()), Kind::Urgent)
    }

    /// What is silent is dispensable too, unless it is then said not to be.
    pub fn silent(self, silent: bool) -> Self {
        Self { silent, dispensable: silent, ..self }
    }

    pub fn dispensable(self, dispensable: bool) -> Self {
        Self { dispensable, ..self }
    }

    /// It says why nothing was done.
    pub fn refusal(self) -> Self {
        Self { is_refusal: true, ..self }
    }

    /// Its words, if they are the gateway's own, as an error if they are a refusal.
    pub fn as_answer(&self) -> Option<Answer> {
        let Text::Plain(text) = &self.text else { return None };
        Some(if self.is_refusal { Err(text.clone()) } else { Ok(text.clone()) })
    }
}

impl Hub {
    /// Stores `outgoing` for wherever `chat`'s terms send it, and gives the id of its last piece.
    pub async fn post(self: &Arc<Self>, tx: &mut Tx, chat: &ChatKey, outgoing: Outgoing) -> Result<PieceId> {
        let Terms { detail, outlet, .. } = self.terms(chat);
        let is_left_out = match detail {
            Detail::Everything => false,
            Detail::Results => outgoing.silent && outgoing.kind == Kind::Notice,
            Detail::Essentials => outgoing.dispensable,
        };
        match outlet {
            _ if is_left_out => self.store_pieces(tx, chat, None, outgoing).await,
            Outlet::Here => self.store_pieces(tx, chat, self.platform_of(chat), outgoing).await,
            Outlet::Nowhere => self.store_pieces(tx, chat, None, outgoing).await,
            Outlet::Relay(to) => {
                // There it is no reply, and must not take the place of one that is being written.
                let kind = if outgoing.kind == Kind::File { Kind::File } else { Kind::Notice };
                let relayed = Outgoing { kind, ..outgoing };
                let platform = self.platform_of(&to);
                let address = platform.and_then(|platform| platform.adapter.respell(to.address()));
                let to = ChatKey::new(to.platform(), address.as_deref().unwrap_or(to.address()));
                self.store_pieces(tx, &to, platform, relayed).await
            }
        }
    }

    /// Without a platform to send them, they go into the chat's log.
    async fn store_pieces(
        self: &Arc<Self>,
        tx: &mut Tx,
        chat: &ChatKey,
        platform: Option<&Arc<Platform>>,
        Outgoing { text, kind, silent, mut content, .. }: Outgoing,
    ) -> Result<PieceId> {
        let texts = match (platform, text) {
            (Some(platform), text) if kind != Kind::File => platform.adapter.format().render(&text),
            (_, Text::Plain(whole) | Text::Markdown(whole)) => vec![whole],
        };
        let mut id = PieceId(0);
        let mut texts = texts.into_iter().peekable();
        while let Some(text) = texts.next() {
            id = PieceId(tx.next_id());
            let kind = match kind {
                Kind::Request(_) if texts.peek().is_some() => Kind::Notice,
                kind => kind,
            };
            let piece = Piece { id, text, kind, silent };
            if platform.is_some() {
                tx.post(chat, &piece, self.clock.now()).await?;
                self.order_after_commit(tx, chat, Update::Piece(piece).into());
            } else {
                let (hub, chat) = (self.clone(), chat.clone());
                tx.log(&chat, &piece, self.clock.now()).await?;
                tx.after_commit(move || hub.feeds.publish(&chat, Update::Piece(piece)));
            }
            if let Some(content) = content.take() {
                tx.attach(id, content).await?;
            }
        }
        Ok(id)
    }

    pub fn show(self: &Arc<Self>, chat: &ChatKey, update: Update) {
        match self.platform_of(chat) {
            Some(platform) => self.dispatch(platform, chat, update.into()),
            None => self.feeds.publish(chat, update),
        }
    }

    fn order_after_commit(self: &Arc<Self>, tx: &mut Tx, chat: &ChatKey, order: Order) {
        if let Some(platform) = self.platform_of(chat) {
            let (hub, platform, chat) = (self.clone(), platform.clone(), chat.clone());
            tx.after_commit(move || hub.dispatch(&platform, &chat, order));
        }
    }

    /// From a request that was sent as `post`, with `text`.
    pub fn remove_buttons(self: &Arc<Self>, chat: &ChatKey, post: String, text: String) {
        if let Some(platform) = self.platform_of(chat) {
            self.dispatch(platform, chat, Order::Queue(Errand::RemoveButtons { post, text }));
        }
    }
}
