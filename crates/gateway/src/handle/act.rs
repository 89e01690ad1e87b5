//! What the owner says through the handle. It takes the same way as a message from a platform, and
//! the caller is told how it went.

use futures::FutureExt;
use tenax_core::author::Author;
use tenax_core::command::Command;
use tenax_core::file::Attachment;
use tenax_core::ids::{ApprovalId, ChatKey, PieceId, SessionId};
use tenax_core::inbound::{Choice, Post};
use tenax_store::{QueuedMessage, Result, StoreError, ingress, queue};

use super::gateway::Gateway;
use crate::ingress::message::{as_post, echo, post_refusal, receive};
use crate::refusal::{Outcome, Refusal, separate};
use crate::session::{SessionTx, at_chat, at_session};
use crate::turn::approval;
use crate::{control, line};

/// The session that an [`Act`] is for.
#[derive(Clone, Debug)]
pub enum Addressee {
    /// The chat's current session, which is created if there is none.
    Chat(ChatKey),
    Session(SessionId),
}

/// Something that the owner does in a session.
#[derive(Clone, Debug)]
pub enum Act {
    /// A message or a command, as if it were typed in the chat.
    Say(String),
    /// The same with files, by the paths that [`Gateway::upload`] gave.
    Show {
        text: String,
        paths: Vec<String>,
    },
    Command(Command),
    Answer(ApprovalId, Choice),
    /// Makes this session of the chat its current one.
    GoTo(SessionId),
    /// Puts one goal of the line just before another. Both go by their numbers.
    Reorder {
        number: u32,
        before: u32,
    },
}

impl Act {
    fn is_stop(&self) -> bool {
        match self {
            Self::Say(text) | Self::Show { text, .. } => Command::parse(text) == Some(Command::Stop),
            other => matches!(other, Self::Command(Command::Stop)),
        }
    }
}

/// The result of an [`Act`] that was not refused.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    /// The chat's current session, afterwards.
    pub session: SessionId,
    /// What the gateway answered at once. The chat is told too.
    pub answers: Vec<String>,
    /// The chat's pieces from before the act have lower ids than this, and all later ones have higher ids.
    pub cursor: PieceId,
    /// The agent has something to do because of the act.
    pub made_work: bool,
    /// The act's key had been used, so nothing was done.
    pub is_repeat: bool,
    /// The owner's waiting messages that the act, a stop, has cancelled.
    pub cancelled: Vec<QueuedMessage>,
}

#[derive(Debug, thiserror::Error)]
pub enum ActError {
    #[error("There is no session {0}.")]
    NoSuchSession(SessionId),
    #[error("Its chat has moved on to another session. Send /resume there to go back to this one.")]
    NotCurrent,
    #[error("No platform named `{0}` is on.")]
    NotServed(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Gateway {
    /// Commits `act`. Of the acts in one chat with the same `key`, only the first that is not refused has an effect.
    pub async fn act(
        &self,
        addressee: Addressee,
        act: Act,
        key: Option<String>,
    ) -> Result<Receipt, ActError> {
        let services = &self.services;
        match addressee {
            Addressee::Chat(chat) => {
                self.ensure_served(&chat)?;
                at_chat(services, &chat, |tx| act_once(tx, act, key).boxed()).await?
            }
            Addressee::Session(id) => {
                self.ensure_served(
                    &self.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?.session.chat,
                )?;
                at_session(services, id, |tx| act_once(tx, act, key).boxed()).await?
            }
        }
    }

    pub(super) fn ensure_served(&self, chat: &ChatKey) -> Result<(), ActError> {
        self.services.platforms.serves(chat).then_some(()).ok_or(ActError::NotServed(chat.platform().into()))
    }

    /// Says `text`, for a caller who follows the chat and so will read any refusal there.
    pub async fn submit(&self, chat: &ChatKey, text: String) -> Result<()> {
        at_chat(&self.services, chat, |tx| act_once(tx, Act::Say(text), None).boxed()).await.map(drop)
    }
}

async fn act_once(
    tx: &mut SessionTx<'_>,
    act: Act,
    key: Option<String>,
) -> Result<Result<Receipt, ActError>> {
    let cursor = PieceId(tx.next_id());
    let (db, session) = tx.db();
    if let Some(key) = &key
        && ingress::has_idempotency_key(db, &session.chat, key).await?
    {
        return Ok(Ok(Receipt {
            session: session.id,
            answers: Vec::new(),
            cursor,
            made_work: false,
            is_repeat: true,
            cancelled: Vec::new(),
        }));
    }
    if !session.is_current {
        return Ok(Err(ActError::NotCurrent));
    }
    let (queued, needed_worker) = (session.queued, session.needs_worker());
    let mut cancelled =
        if queued > 0 && act.is_stop() { queue::messages(db, session.id).await? } else { Vec::new() };
    cancelled.retain(|message| message.writer.as_ref().is_some_and(Author::is_local));
    let is_typed = matches!(act, Act::Say(_) | Act::Show { .. });
    if let Err(refusal) = separate(carry_out(tx, act).await)? {
        // The chat hears the refusal only of what was said in it.
        if is_typed {
            post_refusal(tx, &refusal).await?;
        }
        return Ok(Err(refusal.into()));
    }
    let (answers, now) = (tx.take_notices(), tx.now());
    let (db, session) = tx.db();
    if let Some(key) = &key {
        ingress::add_idempotency_key(db, &session.chat, key, now).await?;
    }
    let made_work = session.queued > queued || (session.needs_worker() && !needed_worker);
    Ok(Ok(Receipt { session: session.id, answers, cursor, made_work, is_repeat: false, cancelled }))
}

async fn carry_out(tx: &mut SessionTx<'_>, act: Act) -> Outcome {
    tx.act_as(Author::default());
    match act {
        Act::Say(text) => say(tx, as_post(tx, text)).await,
        Act::Show { text, paths } => {
            let files = paths.into_iter().map(Attachment::at_path).collect();
            say(tx, Post { files, ..as_post(tx, text) }).await
        }
        Act::Command(command) => control::run(tx, command, &as_post(tx, String::new())).await,
        Act::Answer(request, choice) => approval::press(tx, request, choice).await,
        Act::GoTo(session) => {
            let answer = control::sessions::go_to(tx, session).await?;
            Ok(tx.say(answer).await?)
        }
        Act::Reorder { number, before } => {
            let answer = line::edit::move_before(tx, number, before)?;
            Ok(tx.say(answer).await?)
        }
    }
}

/// Takes the owner's message. A chat on a platform is shown it, or the agent would seem to answer itself there.
async fn say(tx: &mut SessionTx<'_>, post: Post) -> Outcome {
    let is_on_platform = tx.services().platforms.of(&tx.session().chat).is_some();
    if is_on_platform && !(post.text.trim().is_empty() && post.files.is_empty()) {
        tx.say(echo("💻 The owner", &post)).await?;
        // It is no answer to the caller.
        tx.take_notices();
    }
    receive(tx, post).await
}
