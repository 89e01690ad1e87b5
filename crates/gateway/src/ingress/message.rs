//! What a person has written: a command, an answer to a request, or a message for the queue.

use tenax_core::command::{Command, GoalCommand, yes_or_no};
use tenax_core::ids::PersonId;
use tenax_core::inbound::{Audience, MAX_MESSAGE_BYTES, Post, Sender, Thread};
use tenax_core::text::headline;
use tenax_core::turn::Stage;
use tenax_store::{Incident, Result, queue};

use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal, separate};
use crate::session::{SessionTx, chat};
use crate::turn::approval;
use crate::{control, line, people, schedule};

/// The most characters of a message that are repeated.
const ECHO_CHARS: usize = 1000;
const RECORDED_COMMAND_BYTES: usize = 4096;

/// Returns whether the bot hears `post`. In a group it hears only mentions, replies to it and its own commands.
pub(super) fn is_addressed(post: &Post) -> bool {
    post.audience != Audience::Group || Command::is_known(&post.text)
}

/// Makes a post of what the owner or a program says, as if it had been written in private just now.
pub fn as_post(tx: &SessionTx<'_>, text: String) -> Post {
    Post {
        id: tx.next_id().to_string(),
        sender: Sender { id: "owner".into(), name: "Owner".into() },
        text,
        quote: None,
        files: Vec::new(),
        thread: Thread::default(),
        album: None,
        audience: Audience::Direct,
        written_at: tx.now(),
    }
}

/// Takes a whole message from a platform, and tells its chat if it is refused.
pub(super) async fn receive_from_platform(tx: &mut SessionTx<'_>, post: Post) -> Result<()> {
    let person = PersonId::new(tx.session().chat.platform(), &post.sender.id);
    // A paste that has waited is taken in a transaction of somebody else's, or of nobody's.
    if !tx.is_asked_by(&person) {
        let Some(platform) = tx.services().platforms.of(&tx.session().chat) else { return Ok(()) };
        let Some(author) = people::admitted(tx.db().0, &platform, &post.sender.id).await? else {
            return Ok(());
        };
        tx.act_as(author);
    }
    let outcome = if is_addressed(&post) {
        chat::note_person(tx, (post.audience == Audience::Direct).then_some(person)).await?;
        schedule::resume_stopped(tx).await?;
        let (outbox, (db, session)) = (&tx.services().outbox, tx.db());
        outbox.show_followers(db, &session.chat, || echo(&post.sender.name, &post));
        receive(tx, post).await
    } else if yes_or_no(&post.text).is_some() {
        approval::overhear(tx, &post).await
    } else {
        add_to_album(tx, post).await
    };
    answer_refusal(tx, outcome).await
}

/// Repeats `post` for those who read its chat somewhere other than where it was written.
pub fn echo(writer: &str, post: &Post) -> Outgoing {
    let files: String = post.files.iter().map(|file| format!("\n📎 {}", file.name)).collect();
    Outgoing::info(format!("{writer}: {}{files}", headline(&post.text, ECHO_CHARS))).silent(true).essential()
}

/// Takes a message that is addressed to the bot.
pub async fn receive(tx: &mut SessionTx<'_>, post: Post) -> Outcome {
    if post.text.len() > MAX_MESSAGE_BYTES {
        return Err(Refusal::MessageTooLarge.into());
    }
    match Command::parse(&post.text) {
        Some(command) => {
            // The history has these two as the messages that they become.
            if !matches!(command, Command::Goal(GoalCommand::Set(_)) | Command::Steer(_)) {
                let typed = &post.text[..post.text.floor_char_boundary(RECORDED_COMMAND_BYTES)];
                tx.record(&Incident::Command(typed.trim().to_owned())).await?;
            }
            if !(post.files.is_empty() || command.reaches_agent()) {
                let news = "That command takes no file. Send the file again, with a message or with /goal.";
                tx.say(Outgoing::warning(news).in_own_words()).await?;
            }
            control::run(tx, command, &post).await
        }
        None if post.text.trim().is_empty() && post.quote.is_none() && post.files.is_empty() => Ok(()),
        None if line::add::extend_album(tx, &post).await? => Ok(()),
        None if approval::take_as_answer(tx, &post).await? => Ok(()),
        None => control::enqueue(tx, &post, false).await,
    }
}

/// Takes the files of a post that is not for the bot, if an earlier part of its album was.
async fn add_to_album(tx: &mut SessionTx<'_>, post: Post) -> Outcome {
    let Some(album) = &post.album else { return Ok(()) };
    if line::add::extend_album(tx, &post).await? {
        return Ok(());
    }
    let (db, session) = tx.db();
    let is_arriving = matches!(session.stage(), Some(Stage::Receive(prompt)) if prompt.album == post.album);
    if is_arriving || queue::has(db, session.id, album).await? {
        control::enqueue(tx, &Post { text: String::new(), quote: None, ..post }, false).await?;
    }
    Ok(())
}

/// Tells the chat if `outcome` is a refusal.
pub async fn answer_refusal(tx: &mut SessionTx<'_>, outcome: Outcome) -> Result<()> {
    match separate(outcome)? {
        Ok(()) => Ok(()),
        Err(refusal) => post_refusal(tx, &refusal).await,
    }
}

pub async fn post_refusal(tx: &mut SessionTx<'_>, refusal: &Refusal) -> Result<()> {
    let notice = Outgoing::refusal(refusal);
    tx.say(if matches!(refusal, Refusal::NoGoalToControl { .. }) { notice.urgent() } else { notice }).await
}
