//! A chat that has gained members, been lost, or moved to another address.

use tenax_core::goal::Event;
use tenax_core::ids::ChatKey;
use tenax_store::Result;

use crate::desk::Desk;
use crate::outbox::Outgoing;

impl Desk<'_> {
    /// `person` is who wrote, if they did so in private. A room of two can gain members, and a
    /// session that was told one person's memory must not go on before others.
    pub async fn note_person(&mut self, person: Option<String>) -> Result<()> {
        if self.session.person.is_some() && self.session.person != person {
            self.abandon_turn().await?;
            self.interrupt();
            self.tell_goal(Event::Trouble("others have joined its private chat".into())).await?;
            let (private, queued) = (self.session.id, std::mem::take(&mut self.session.queued));
            self.enter_new_session().await?;
            self.tx.move_queue(private, self.session.id).await?;
            self.session.queued = queued;
            let news =
                "Others have joined this chat, so it has a new session. The old one knew private things.";
            self.say(Outgoing::notice(news)).await?;
        }
        self.session.person = person;
        Ok(())
    }

    /// Nobody would see what the goal and the jobs do next.
    pub async fn lose_chat(&mut self, why: &str) -> Result<()> {
        self.tx.stop_jobs(&self.session.chat).await?;
        self.pause_out_of_reach(why).await
    }

    async fn pause_out_of_reach(&mut self, why: &str) -> Result<()> {
        self.tell_goal(Event::Trouble(format!("this chat could not be reached: {why}"))).await.map(drop)
    }

    pub async fn move_to(&mut self, to: ChatKey) -> Result<()> {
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
