//! Searching past sessions, for `/search` and for the agent.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tenax_core::outbound::NoticeKind;
use tenax_core::text::headline;
use tenax_store::Result;
use tenax_store::search::{self, Audience, Hit, Query, Speech, Words};

use crate::outbox::Outgoing;
use crate::refusal::Refusal;
use crate::services::Services;
use crate::session::{SessionTx, follow_up};

/// How often new messages are indexed. A search indexes what is left, so this only keeps that short.
const INDEX_EVERY: Duration = Duration::from_secs(60);
const MOST_HITS: usize = 8;
const NOTHING_FOUND: &str = "No message that may be seen here has all those words. Try fewer, or others.";

/// A search from one session.
pub struct Search {
    words: Words,
    audiences: Vec<Audience>,
    /// The id from which messages belong to the turn that searches.
    below: i64,
    before: Timestamp,
}

impl Search {
    pub fn new(tx: &SessionTx<'_>, typed: &str) -> Result<Self, Refusal> {
        let words = Words::read(typed).ok_or(Refusal::NoSearchWords)?;
        Ok(Self { words, audiences: audiences(tx), below: i64::MAX, before: Timestamp::MAX })
    }

    /// Leaves out the open turn, and whatever was not said `before`.
    pub fn for_agent(self, tx: &SessionTx<'_>, before: Option<Timestamp>) -> Self {
        let below = tx.session().turn.as_ref().map_or(self.below, |turn| turn.id().0);
        Self { below, before: before.unwrap_or(self.before), ..self }
    }

    /// Writes what a model is told, which has each hit with what was said next.
    pub async fn at_length(&self, services: &Services) -> Result<String> {
        let mut entries = Vec::new();
        for hit in self.hits(services).await? {
            let sequel = search::sequel(&services.store, &hit, self.below).await?;
            let sequel = sequel.map(|next| format!("\n{}", self.quote(&next, 700))).unwrap_or_default();
            entries.push(format!("{}\n{}{sequel}", heading(services, &hit), self.quote(&hit.speech, 700)));
        }
        Ok(listed(entries, "For older ones, give `before`."))
    }

    async fn briefly(&self, services: &Services) -> Result<String> {
        let entry = |hit: &Hit| format!("{}\n{}", heading(services, hit), self.quote(&hit.speech, 200));
        Ok(listed(self.hits(services).await?.iter().map(entry).collect(), "More words find older ones."))
    }

    async fn hits(&self, services: &Services) -> Result<Vec<Hit>> {
        let Self { words, audiences, below, before } = self;
        let query = Query { words, audiences, below: *below, before: *before, limit: MOST_HITS };
        search::find(&services.store, query).await
    }

    /// Quotes at most `chars` characters, from a little before the first of the words.
    fn quote(&self, Speech { is_agents, text }: &Speech, chars: usize) -> String {
        let place = self.words.place_in(text).filter(|_| text.chars().nth(chars).is_some()).unwrap_or(0);
        let start = text[..place].char_indices().nth_back(chars / 4).map_or(0, |(start, _)| start);
        let (speaker, gap) = (if *is_agents { "Agent" } else { "User" }, if start > 0 { "…" } else { "" });
        format!("{speaker}: {gap}{}", headline(&text[start..], chars))
    }
}

/// Returns whose messages may be found in the session's chat. It goes by the chat, since all who are in it read the answer.
fn audiences(tx: &SessionTx<'_>) -> Vec<Audience> {
    let chat = &tx.session().chat;
    let has_open_threads = tx.services().platforms.of(chat).is_some_and(|it| it.adapter().has_open_threads());
    let wider = match (tx.session().only_reader(), chat.outer()) {
        (Some(person), _) => Some(Audience::Person(person)),
        _ if has_open_threads => Some(Audience::channel_of(chat)),
        (_, outer) => outer
            .filter(|_| tx.services().platforms.of(chat).is_some() && !tx.terms().unattended)
            .map(Audience::Chat),
    };
    wider.into_iter().chain([Audience::Chat(chat.clone())]).collect()
}

fn heading(services: &Services, hit: &Hit) -> String {
    let time = services.settings().timezone.to_datetime(hit.at).strftime("%Y-%m-%d %H:%M");
    format!("{time}, in \"{}\"", hit.title.as_deref().unwrap_or_default())
}

fn listed(mut entries: Vec<String>, way_to_more: &str) -> String {
    match entries.len() {
        0 => entries.push(NOTHING_FOUND.to_owned()),
        MOST_HITS => entries.push(format!("These are the newest. {way_to_more}")),
        _ => {}
    }
    entries.join("\n\n")
}

/// Carries out `/search`. The answer follows the commit, since a search must not hold up other chats.
pub fn begin(tx: &mut SessionTx<'_>, typed: &str) -> Result<(), Refusal> {
    let search = Search::new(tx, typed)?;
    follow_up(tx, |services| async move {
        let found =
            search.briefly(&services).await.unwrap_or_else(|error| format!("The search failed: {error}"));
        Some(Outgoing::notice(NoticeKind::Found, found))
    });
    Ok(())
}

/// Indexes new messages until the gateway stops.
pub async fn keep_index(services: Arc<Services>) {
    loop {
        services.clock.sleep(INDEX_EVERY).await;
        if let Err(error) = search::catch_up(&services.store).await {
            tracing::warn!(
                "new messages could not be indexed for search, and wait for the next time: {error}"
            );
        }
    }
}
