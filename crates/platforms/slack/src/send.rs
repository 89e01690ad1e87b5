//! Sending, editing and deleting messages.

use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::IgnoredAny;
use slack_morphism::SlackMessageContent;
use slack_morphism::api::{
    SlackApiChatDeleteRequest, SlackApiChatPostMessageRequest, SlackApiChatUpdateRequest,
};
use slack_morphism::blocks::{
    SlackActionsBlock, SlackBlock, SlackBlockButtonElement, SlackBlockMarkDownText, SlackSectionBlock,
};
use tenax_adapter::{Editor, SendError};
use tenax_core::ids::ApprovalId;
use tenax_core::inbound::Choice;
use tenax_core::outbound::{Kind, Piece};

use crate::Slack;
use crate::address::{Address, Ts};
use crate::api::Api;
use crate::failure::Failure;

/// The part of a sent message that is needed. Reading all of it could only fail a send that worked.
#[derive(Deserialize)]
struct Receipt {
    ts: Ts,
}

pub(crate) async fn piece(api: &Api, to: &Address, piece: &Piece) -> Result<Ts, Failure> {
    let blocks = match piece.kind {
        Kind::Request(approval) => Some(with_buttons(&piece.text, approval)),
        Kind::Reply | Kind::Notice(_) | Kind::Urgent(_) | Kind::File => None,
    };
    let content = SlackMessageContent::new().with_text(piece.text.clone()).opt_blocks(blocks);
    let request = SlackApiChatPostMessageRequest::new(to.channel.clone(), content)
        .opt_thread_ts(to.thread.as_ref().map(Into::into))
        // A preview would have Slack fetch whatever address a model wrote.
        .with_unfurl_links(false)
        .with_unfurl_media(false);
    api.write("chat.postMessage", &request).await.map(|Receipt { ts }| ts)
}

fn with_buttons(text: &str, approval: ApprovalId) -> Vec<SlackBlock> {
    // Unless it is verbatim, Slack makes a mention of any `@name` in it.
    let text = SlackBlockMarkDownText::new(text.to_owned()).with_verbatim(true);
    let button = |choice: Choice| {
        SlackBlockButtonElement::new(choice.label().into())
            .with_action_id(choice.label().into())
            .with_value(choice.button_value(approval))
            .into()
    };
    vec![
        // Nobody should approve a command whose end is folded away.
        SlackSectionBlock::new().with_text(text.into()).with_expand(true).into(),
        SlackActionsBlock::new(Choice::ALL.map(button).into()).into(),
    ]
}

/// Counts a refusal with one of `codes` as success, because there is nothing left to do.
pub(crate) fn done(outcome: Result<IgnoredAny, Failure>, codes: &[&str]) -> Result<(), Failure> {
    match outcome {
        Err(failure) if !failure.is_one_of(codes) => Err(failure),
        _ => Ok(()),
    }
}

#[async_trait]
impl Editor for Slack {
    /// Returns 2 s. Slack allows about 50 edits a minute, for all chats together.
    fn pace(&self, _chat: &str) -> Duration {
        Duration::from_secs(2)
    }

    async fn edit(&self, chat: &str, message: &str, text: &str) -> Result<(), SendError> {
        let (Address { channel, .. }, ts): (_, Ts) = (chat.parse()?, message.parse()?);
        // Blocks stay unless they are named, and `parse` has another default here than for a new message.
        let content = SlackMessageContent::new().with_text(text.to_owned()).with_blocks(Vec::new());
        let request =
            SlackApiChatUpdateRequest::new(channel, content, (&ts).into()).with_parse("none".into());
        self.api.write::<IgnoredAny>("chat.update", &request).await?;
        Ok(())
    }

    async fn delete(&self, chat: &str, message: &str) -> Result<(), SendError> {
        let (Address { channel, .. }, ts): (_, Ts) = (chat.parse()?, message.parse()?);
        let request = SlackApiChatDeleteRequest::new(channel, (&ts).into());
        Ok(done(self.api.write("chat.delete", &request).await, &["message_not_found"])?)
    }
}
