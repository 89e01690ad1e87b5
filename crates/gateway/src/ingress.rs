//! The way in: who wrote it, has it been seen, and is it a command or a message?

use std::sync::Arc;

use futures::FutureExt;
use tenax_adapter::{Cursor, Offered};
use tenax_agent::prompt;
use tenax_core::command::{Command, GoalCommand};
use tenax_core::goal;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Audience, Event, Inbound, MAX_MESSAGE_BYTES, Order, Post, Sender};
use tenax_core::outbound::Progress;
use tenax_core::session::{Phase, Prompt};
use tenax_core::text::headline;
use tenax_store::{Result, StoreError, Tx};

use crate::desk::Desk;
use crate::hub::Hub;
use crate::outbox::Outgoing;
use crate::platform::Platform;

const MAX_QUEUED: u32 = 100;
const TITLE_CHARS: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    Plain,
    /// It joins the running turn at its next step, if there is another.
    Steering,
    Scheduled,
}

impl Hub {
    /// Commits a platform's events and its cursor, all or none.
    pub async fn accept(
        self: &Arc<Self>,
        platform: &Arc<Platform>,
        mut events: Vec<Inbound>,
        cursor: Option<Cursor>,
    ) -> Result<()> {
        events.retain(|inbound| is_for_the_bot(&inbound.event));
        if events.is_empty() && cursor.is_none() {
            return Ok(());
        }
        let writers = events.iter().filter_map(|it| Some((it.chat.clone(), it.event.sender()?.id.clone())));
        let (writers, hub, source) = (writers.collect(), self.clone(), platform.clone());
        let accepted = self.store.write(|tx| {
            Box::pin(async move {
                for inbound in events {
                    hub.take_in(tx, &source, inbound).await?;
                }
                match cursor {
                    Some(cursor) => {
                        tx.set_cursor(source.adapter.platform(), &cursor.name, &cursor.value).await
                    }
                    None => Ok(()),
                }
            })
        });
        let accepted = accepted.await;
        if let Err(StoreError::Full(_)) = accepted {
            self.apologise(platform, writers).await;
        }
        accepted
    }

    /// Commits one event, unless it would add to a backlog of `limit` in `group`.
    pub async fn offer(
        self: &Arc<Self>,
        platform: &Arc<Platform>,
        inbound: Inbound,
        group: ChatKey,
        limit: u32,
    ) -> Result<Offered> {
        let (hub, platform) = (self.clone(), platform.clone());
        self.store
            .write(move |tx| {
                Box::pin(async move {
                    if tx.has_seen(inbound.chat.platform(), &inbound.key).await? {
                        return Ok(Offered::SeenBefore);
                    }
                    if needs_a_turn(&inbound.event) && tx.backlog(&group).await? >= limit.into() {
                        return Ok(Offered::NoRoom);
                    }
                    hub.take_in(tx, &platform, inbound).await.map(|()| Offered::Taken)
                })
            })
            .await
    }

    async fn take_in(self: &Arc<Self>, tx: &mut Tx, platform: &Platform, inbound: Inbound) -> Result<()> {
        let Inbound { chat, key, event } = inbound;
        if let Some(sender) = event.sender()
            && !platform.admits(tx, &sender.id).await?
        {
            return match &event {
                Event::Message(_) if platform.adapter.meter().is_some() => {
                    // It may be listed again once they are admitted. Its sender pays, so there are few.
                    if tx.first_sight(chat.platform(), &key, self.clock.now()).await? {
                        tracing::info!(%chat, "a stranger got no answer; to let them in, add them to allowed_users");
                    }
                    Ok(())
                }
                Event::Message(post @ Post { audience: Audience::Direct, .. }) => {
                    self.offer_pairing(tx, chat, post).await
                }
                _ => Ok(()),
            };
        }
        if !tx.first_sight(chat.platform(), &key, self.clock.now()).await? {
            return Ok(());
        }
        match &event {
            Event::Message(post) => self.open_window(tx, &chat, post.written_at).await?,
            Event::Press { .. } => self.open_window(tx, &chat, self.clock.now()).await?,
            _ => {}
        }
        let desk = match &event {
            Event::Signal(signal) => return self.signal(tx, signal).await,
            Event::Bounced(bounce) => return self.take_back(tx, &chat, bounce).await,
            Event::Message(post) if is_addressed(post) => Desk::of_chat(self, tx, &chat).await?,
            Event::Order(_) => Desk::of_chat(self, tx, &chat).await?,
            _ => match tx.current_session(&chat).await? {
                Some(session) => Desk::new(self, tx, session),
                None => return Ok(()),
            },
        };
        desk.run(|desk| desk.handle(event).boxed()).await
    }
}

/// In a group the bot hears only mentions, replies to it and its own commands.
fn is_addressed(post: &Post) -> bool {
    post.audience != Audience::Group
        || !matches!(Command::parse(&post.text), None | Some(Command::Unknown { .. }))
}

/// Only one part of an album has the mention, so the others need a closer look.
fn is_for_the_bot(event: &Event) -> bool {
    match event {
        Event::Message(post) => is_addressed(post) || post.album.is_some(),
        Event::Edit(post) => is_addressed(post),
        _ => true,
    }
}

/// `text` is all or part of the post's.
pub(crate) fn prompt_of(post: &Post, text: &str) -> Prompt {
    Prompt { files: post.files.clone(), album: post.album.clone(), ..prompt::user_message(post, text).into() }
}

/// A full queue must never keep out a `/stop`.
fn needs_a_turn(event: &Event) -> bool {
    match event {
        Event::Order(Order::Command(command)) => starts_a_turn(command),
        other => matches!(other, Event::Order(Order::Message(_))),
    }
}

fn starts_a_turn(command: &Command) -> bool {
    matches!(command, Command::Goal(GoalCommand::Set(_)) | Command::Steer(_))
}

impl Desk<'_> {
    async fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Message(post) if !is_addressed(&post) => self.add_to_album(post).await,
            Event::Message(post) => {
                let person = format!("{}:{}", self.session.chat.platform(), post.sender.id);
                self.note_person((post.audience == Audience::Direct).then_some(person)).await?;
                self.receive(post).await
            }
            Event::Edit(post) if post.text.len() > MAX_MESSAGE_BYTES => Ok(()),
            Event::Edit(post) => {
                self.tx
                    .replace_queued(self.session.id, &post.id, &prompt::user_message(&post, &post.text))
                    .await
            }
            Event::Press { approval, choice, .. } => self.press(approval, choice).await,
            Event::Order(Order::Command(command)) => self.obey(command, &self.post_of(String::new())).await,
            Event::Order(Order::Message(text)) => self.enqueue(&self.post_of(text), Manner::Plain).await,
            Event::Signal(_) | Event::Bounced(_) => Ok(()),
            Event::Removed => self.lose_chat("the bot was blocked or removed").await,
            Event::Moved { to } => self.move_to(to).await,
        }
    }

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

    /// Takes the files of a post that is not for the bot, if an earlier part of its album was.
    async fn add_to_album(&mut self, post: Post) -> Result<()> {
        let Some(album) = &post.album else { return Ok(()) };
        let is_arriving =
            matches!(self.session.phase(), Some(Phase::Receiving(it)) if it.album == post.album);
        if is_arriving || self.tx.is_queued(self.session.id, album).await? {
            self.enqueue(&Post { text: String::new(), quote: None, ..post }, Manner::Plain).await?;
        }
        Ok(())
    }

    /// A session's title is its first words.
    pub fn entitle(&mut self, words: &str) {
        self.session.title.get_or_insert_with(|| headline(words, TITLE_CHARS));
    }

    /// Nobody would see what the goal and the jobs do next.
    pub async fn lose_chat(&mut self, why: &str) -> Result<()> {
        self.tx.stop_jobs(&self.session.chat).await?;
        self.pause_out_of_reach(why).await
    }

    async fn pause_out_of_reach(&mut self, why: &str) -> Result<()> {
        self.tell_goal(goal::Event::Trouble(format!("this chat could not be reached: {why}"))).await.map(drop)
    }

    async fn move_to(&mut self, to: ChatKey) -> Result<()> {
        if to == self.session.chat {
            return Ok(());
        }
        match self.tx.current_session(&to).await? {
            // Somebody wrote at the new address before the news of it came, and has work going on.
            Some(newer) if newer.is_busy() => {
                self.pause_out_of_reach("it has a new address, where /resume finds this session").await?;
                self.leave().await?;
            }
            Some(newer) => Desk::new(self.hub, self.tx, newer).leave().await?,
            None => {}
        }
        self.tx.move_sessions(&self.session.chat, &to).await?;
        self.session.chat = to;
        Ok(())
    }
}
