//! What a person has written: a command, an answer to a request, or a message for the queue.

use tenax_core::command::{Command, GoalCommand};
use tenax_core::inbound::{MAX_MESSAGE_BYTES, Post};
use tenax_core::session::Phase;
use tenax_store::Result;

use crate::desk::Desk;
use crate::outbox::Outgoing;
use crate::queue::Manner;

pub(super) fn starts_a_turn(command: &Command) -> bool {
    matches!(command, Command::Goal(GoalCommand::Set(_)) | Command::Steer(_))
}

impl Desk<'_> {
    pub async fn receive(&mut self, post: Post) -> Result<()> {
        if post.text.len() > MAX_MESSAGE_BYTES {
            let refusal =
                "⚠ That message is over 1 MB, so I didn't take it. Put it in a file in the workspace.";
            return self.say(Outgoing::notice(refusal).refusal()).await;
        }
        match Command::parse(&post.text) {
            Some(command) => {
                if !(post.files.is_empty() || starts_a_turn(&command)) {
                    let news =
                        "⚠ That command takes no file. Send the file again, with a message or with /goal.";
                    self.say(Outgoing::notice(news)).await?;
                }
                self.obey(command, &post).await
            }
            None if post.text.trim().is_empty() && post.quote.is_none() && post.files.is_empty() => Ok(()),
            None if self.answers_approval(&post).await? => Ok(()),
            None => self.enqueue(&post, Manner::Plain).await,
        }
    }

    /// Takes the files of a post that is not for the bot, if an earlier part of its album was.
    pub(super) async fn add_to_album(&mut self, post: Post) -> Result<()> {
        let Some(album) = &post.album else { return Ok(()) };
        let is_arriving =
            matches!(self.session.phase(), Some(Phase::Receiving(it)) if it.album == post.album);
        if is_arriving || self.tx.is_queued(self.session.id, album).await? {
            self.enqueue(&Post { text: String::new(), quote: None, ..post }, Manner::Plain).await?;
        }
        Ok(())
    }
}
