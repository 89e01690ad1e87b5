//! A chat that has been lost, or has moved to another address.

use tenax_core::goal::Event;
use tenax_core::ids::ChatKey;
use tenax_store::Result;

use crate::desk::Desk;

impl Desk<'_> {
    /// Nobody would see what the goal and the jobs do next.
    pub async fn lose_chat(&mut self, why: &str) -> Result<()> {
        self.tx.stop_jobs(&self.session.chat).await?;
        self.pause_out_of_reach(why).await
    }

    async fn pause_out_of_reach(&mut self, why: &str) -> Result<()> {
        self.tell_goal(Event::Trouble(format!("this chat could not be reached: {why}"))).await.map(drop)
    }

    pub(super) async fn move_to(&mut self, to: ChatKey) -> Result<()> {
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
