//! Joining the parts into which a platform has split a long message.
//!
//! A part that may have a sequel is stored with its session, and waits there for a moment. Without
//! that, a goal would start on its first half, and the `check:` line at its end would be lost.

use std::time::Duration;

use tenax_core::command::{Brief, Command, GoalCommand};
use tenax_core::inbound::{Audience, MAX_MESSAGE_BYTES, Post};
use tenax_core::session::Paste;
use tenax_store::Result;

use super::message::{is_addressed, receive_from_platform};
use crate::outbox::Outgoing;
use crate::platforms::Platform;
use crate::session::SessionTx;

/// How long a part waits for the next.
const WAIT: Duration = Duration::from_secs(2);
/// The longest time between two parts. A part waits this long after a restart, while its platform connects.
pub(super) const LONGEST_GAP: Duration = Duration::from_secs(10);

/// Returns whether `post` is long enough to be a part. Apps cut at a paragraph, as early as half of the limit.
pub(super) fn may_be_split(platform: &Platform, post: &Post) -> bool {
    post.files.is_empty() && length(post) > platform.adapter().format().limit / 2
}

fn length(post: &Post) -> usize {
    post.text.encode_utf16().count()
}

/// Takes a message from a platform, which may begin a paste, add to one, or end one.
pub(super) async fn receive(tx: &mut SessionTx<'_>, post: Post) -> Result<()> {
    let is_in_anothers_paste =
        tx.session().paste.as_ref().is_some_and(|paste| paste.post.sender.id != post.sender.id);
    let platform = tx.services().platforms.of(&tx.session().chat).filter(|_| !is_in_anothers_paste);
    let Some(platform) = platform else { return receive_from_platform(tx, post).await };
    let (may_go_on, is_cut_hard) =
        (may_be_split(&platform, &post), length(&post) == platform.adapter().format().limit);
    let post = match tx.replace_paste(None) {
        Some(paste) if continues(&paste, &post) => join(paste, post),
        Some(paste) => receive_from_platform(tx, paste.post).await.map(|()| post)?,
        None => post,
    };
    if may_go_on && is_addressed(&post) && post.text.len() <= MAX_MESSAGE_BYTES {
        tx.replace_paste(Some(Paste { post, is_cut_hard, until: tx.now() + WAIT }));
        return Ok(());
    }
    receive_from_platform(tx, post).await
}

fn continues(paste: &Paste, post: &Post) -> bool {
    post.files.is_empty()
        && !Command::is_known(&post.text)
        && post.written_at <= paste.post.written_at + LONGEST_GAP
}

/// Adds `next` to the paste. The whole gets an id of its own, so that an edit of one part can't replace it.
fn join(Paste { post, is_cut_hard, .. }: Paste, next: Post) -> Post {
    // Platforms drop the line break at which they cut.
    let gap = if is_cut_hard && !Brief::starts_with_label(&next.text) { "" } else { "\n" };
    let (id, text) = (format!("{}+{}", post.id, next.id), format!("{}{gap}{}", post.text, next.text));
    Post { id, text, written_at: next.written_at, ..post }
}

/// Applies an edit to the waiting part, and returns whether it was for that part.
pub(super) fn edit(tx: &mut SessionTx<'_>, edited: &Post) -> bool {
    let Some(mut paste) = tx.session().paste.clone().filter(|paste| paste.post.id == edited.id) else {
        return false;
    };
    paste.post.text.clone_from(&edited.text);
    tx.replace_paste(Some(paste));
    true
}

/// Takes the waiting part as a whole message, if no more has come in time.
pub async fn release_if_due(tx: &mut SessionTx<'_>) -> Result<()> {
    let Some(Paste { post, .. }) = tx.session().paste.clone().filter(|paste| paste.until <= tx.now()) else {
        return Ok(());
    };
    tx.replace_paste(None);
    // In a group, a platform may show a bot only the part that names it.
    if post.audience != Audience::Direct
        && matches!(Command::parse(&post.text), Some(Command::Goal(GoalCommand::Set(_)) | Command::Next(_)))
    {
        let warning = "If your app split that goal into several messages, only the first has reached me. Add what is \
                       missing with /check and /subgoal, or set the goal in private.";
        tx.say(Outgoing::warning(warning).in_own_words()).await?;
    }
    receive_from_platform(tx, post).await
}

/// Gives a part that a restart has found more time, since its platform has yet to deliver the rest.
pub fn extend_after_restart(tx: &mut SessionTx<'_>) {
    let Some(paste) = tx.replace_paste(None) else { return };
    let services = tx.services();
    if let Some(platform) = services.platforms.of(&tx.session().chat) {
        platform.expect_rest_of_paste(services.clock.uptime() + LONGEST_GAP);
    }
    tx.replace_paste(Some(Paste { until: tx.now() + LONGEST_GAP, ..paste }));
}
