//! Adding to the messages that wait for a turn.

use tenax_agent::prompt;
use tenax_core::inbound::{Audience, Post, Sender};
use tenax_core::outbound::Progress;
use tenax_core::session::{Prompt, TITLE_CHARS};
use tenax_core::text::headline;
use tenax_store::Result;

use crate::desk::Desk;
use crate::outbox::Outgoing;

const MAX_QUEUED: u32 = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    Plain,
    /// It joins the running turn at its next step, if there is another.
    Steering,
    Scheduled,
}

/// `text` is all or part of the post's.
pub(crate) fn prompt_of(post: &Post, text: &str) -> Prompt {
    Prompt { files: post.files.clone(), album: post.album.clone(), ..prompt::user_message(post, text).into() }
}

impl Desk<'_> {
    /// What the owner or a program says, as if it had been written in private just now.
    pub fn post_of(&self, text: String) -> Post {
        Post {
            id: self.tx.next_id().to_string(),
            sender: Sender { id: "owner".into(), name: "Owner".into() },
            text,
            quote: None,
            files: Vec::new(),
            album: None,
            audience: Audience::Direct,
            written_at: self.now,
        }
    }

    pub async fn enqueue(&mut self, post: &Post, manner: Manner) -> Result<()> {
        if self.session.queued >= MAX_QUEUED {
            let refusal = format!(
                "⚠ The queue is full: {MAX_QUEUED} messages are waiting, so I didn't take \"{}\". Send it again \
                 later, or use /stop to cancel them all.",
                headline(&post.text, TITLE_CHARS)
            );
            return self.say(Outgoing::notice(refusal).refusal()).await;
        }
        self.entitle(
            post.files.first().filter(|_| post.text.is_empty()).map_or(&post.text, |file| &file.name),
        );
        let prompt = Prompt { is_scheduled: manner == Manner::Scheduled, ..prompt_of(post, &post.text) };
        self.tx.enqueue(self.session.id, &post.id, &prompt, manner == Manner::Steering).await?;
        self.session.queued += 1;
        self.show(Progress::Queued);
        Ok(())
    }

    /// A session's title is its first words.
    pub fn entitle(&mut self, words: &str) {
        self.session.title.get_or_insert_with(|| headline(words, TITLE_CHARS));
    }
}
