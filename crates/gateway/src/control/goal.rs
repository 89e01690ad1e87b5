//! `/goal` and its control words.

use tenax_core::command::{Brief, GoalCommand};
use tenax_core::goal::{Cause, Criteria, Event, Goal, Notice, Refusal, State};
use tenax_core::ids::GoalId;
use tenax_core::inbound::Post;
use tenax_core::outbound::Progress;
use tenax_core::text::headline;
use tenax_store::Result;

use super::not_during_a_turn;
use crate::desk::Desk;
use crate::outbox::Outgoing;
use crate::queue::prompt_of;

const LOGGED_TURNS_SHOWN: u64 = 50;
const THREADS_SHOWN: u64 = 20;

impl Desk<'_> {
    pub(super) async fn goal_command(&mut self, command: GoalCommand, post: &Post) -> Result<()> {
        let answer = match (command, &self.session.goal) {
            (GoalCommand::Set(_), _) if self.session.is_busy() => {
                Outgoing::notice(not_during_a_turn("set a new goal")).refusal()
            }
            (GoalCommand::Set(brief), _) => return self.set_goal(brief, post).await,
            (GoalCommand::Status, None) => Outgoing::urgent(self.no_goal().await?),
            (_, None) => Outgoing::urgent(self.no_goal().await?).refusal(),
            (GoalCommand::Status, Some(goal)) => Outgoing::urgent(goal),
            (GoalCommand::Log, Some(goal)) => Outgoing::notice(self.goal_log(goal.id()).await?),
            (GoalCommand::Pause, _) => self.pause_goal().await?,
            (GoalCommand::Resume, _) => self.resume_goal().await?,
            (GoalCommand::Clear, _) => {
                self.drop_judging();
                self.session.goal = None;
                Outgoing::urgent("Goal cleared.")
            }
        };
        self.say(answer).await
    }

    pub async fn set_goal(&mut self, Brief { text, checks, budget }: Brief, post: &Post) -> Result<()> {
        let budget = self.hub.settings.budget.with(budget);
        let objection = (!checks.is_empty()).then(|| self.cannot_check()).flatten();
        if let Some(objection) = objection.or_else(|| budget.cost.and_then(|_| self.cannot_count_cost())) {
            return self.say(Outgoing::notice(format!("No goal was set. {objection}")).refusal()).await;
        }
        self.entitle(&text);
        let message = prompt_of(post, &text);
        let goal =
            Goal::new(GoalId(self.tx.next_id()), Criteria { text, subgoals: Vec::new(), checks }, budget);
        self.show(Progress::Queued);
        self.announce(&goal.opening()).await?;
        self.session.goal = Some(goal);
        self.open_turn(message, true).await
    }

    /// A command typed in a channel can't reach the goals of its threads, so it points to them.
    async fn no_goal(&mut self) -> Result<String> {
        let mut answer = Refusal::NoGoal.to_string();
        let Some(platform) = self.hub.platform_of(&self.session.chat) else { return Ok(answer) };
        let threads = self.tx.goals_within(&self.session.chat, THREADS_SHOWN).await?;
        if !threads.is_empty() {
            answer += "\nThese threads have one. To control it, write the command there, starting with !";
        }
        for (thread, goal) in threads {
            let place = platform.adapter.link(thread.address()).unwrap_or_else(|| thread.to_string());
            answer +=
                &format!("\n• {} ({}): {place}", headline(&goal.criteria().text, 80), goal.state().name());
        }
        Ok(answer)
    }

    async fn goal_log(&mut self, goal: GoalId) -> Result<String> {
        let entries = self.tx.goal_log(self.session.id, goal, LOGGED_TURNS_SHOWN).await?;
        let heading = match entries.first() {
            None => "No turn of this goal has been judged yet.".to_owned(),
            Some(first) if first.turn > 1 => format!("The goal's last {} turns:", entries.len()),
            Some(_) => "The goal's turns:".to_owned(),
        };
        Ok(entries.iter().fold(heading, |log, entry| format!("{log}\n{entry}")))
    }

    async fn pause_goal(&mut self) -> Result<Outgoing> {
        self.tell_goal(Event::Pause(Cause::Asked)).await?;
        Ok(match self.session.goal.as_ref().map(Goal::state) {
            Some(State::Paused(cause)) => Outgoing::urgent(Notice::Paused(cause.clone())),
            _ => Outgoing::urgent(Refusal::Achieved).refusal(),
        })
    }

    async fn resume_goal(&mut self) -> Result<Outgoing> {
        if let Err(refusal) = self.drive_goal(Event::Resume).await? {
            return Ok(Outgoing::notice(refusal).refusal());
        }
        self.show(Progress::Queued);
        let text = self.session.goal.as_ref().map_or("", |goal| &goal.criteria().text);
        Ok(Outgoing::notice(format!("▶ Goal resumed, with a fresh budget: {}", headline(text, 200))))
    }
}
