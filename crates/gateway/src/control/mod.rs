//! The control plane. A command is decided, carried out and answered in the transaction that
//! accepts it, so it never waits for a turn.

mod goal;
mod history;
mod limits;
mod report;
mod sessions;

use tenax_core::command::{COMMANDS, Command};
use tenax_core::goal::{Cause, Event};
use tenax_core::inbound::Post;
use tenax_store::Result;

use crate::desk::Desk;
use crate::outbox::Outgoing;
use crate::queue::Manner;
use crate::waiting::Sleep;

impl Desk<'_> {
    pub async fn obey(&mut self, command: Command, post: &Post) -> Result<()> {
        let answer = match command {
            Command::Goal(command) => return self.goal_command(command, post).await,
            Command::Answer(choice) => return self.answer(choice, post).await,
            Command::Edit(list, edit) => Outgoing::answer(self.edit_list(list, edit).await?),
            Command::Budget(change) => Outgoing::answer(self.change_budget(change).await?),
            Command::Wait(request) => match self.begin_wait(request, Outgoing::notice).await? {
                Sleep::Begun | Sleep::Paused => return Ok(()),
                Sleep::Refused(refusal) => Outgoing::notice(refusal).refusal(),
            },
            Command::Stop => Outgoing::urgent(self.stop().await?),
            Command::Steer(text) => {
                let can_join = self.session.turn.is_some() && post.files.is_empty();
                let manner = if can_join { Manner::Steering } else { Manner::Plain };
                return self.enqueue(&Post { text, ..post.clone() }, manner).await;
            }
            Command::Retry => self.withdraw_turn(true).await?,
            Command::Undo => self.withdraw_turn(false).await?,
            Command::Compact => self.compact(),
            Command::Model(name) => self.choose_model(name),
            Command::Schedule(edit) => Outgoing::answer(self.edit_schedule(edit).await?),
            Command::Memory(edit) => Outgoing::answer(self.edit_memory(edit).await?),
            Command::New => Outgoing::answer(self.new_session().await?),
            Command::Sessions => Outgoing::notice(self.list_sessions().await?),
            Command::Resume(wanted) => Outgoing::answer(self.resume_session(&wanted).await?),
            Command::Status => Outgoing::urgent(self.status().await?),
            Command::Usage => Outgoing::notice(self.usage().await?),
            Command::Help => Outgoing::notice(help()),
            Command::Unreadable(fault) => Outgoing::notice(fault).refusal(),
            Command::Unknown { typed, nearest } => Outgoing::notice(format!(
                "There is no /{typed}. Did you mean /{nearest}? /help lists them all."
            ))
            .refusal(),
        };
        self.say(answer).await
    }

    pub async fn stop(&mut self) -> Result<String> {
        let mut answer = String::from("⏹ Stopped.");
        let id = self.session.id;
        match self.hub.tools.running_processes(id) {
            0 if !self.session.is_busy() => answer += " Nothing was running.",
            0 => {}
            1 => answer += " 1 background process was ended.",
            count => answer += &format!(" {count} background processes were ended."),
        }
        self.after_commit(move |hub| hub.tools.stop_processes(id));
        self.abandon_turn().await?;
        self.interrupt();
        if !self.tell_goal(Event::Pause(Cause::Stopped)).await?.is_empty() {
            answer += " The goal is paused; /goal resume takes it up again.";
        }
        match std::mem::take(&mut self.session.queued) {
            0 => return Ok(answer),
            1 => answer += " 1 queued message was cancelled.",
            count => answer += &format!(" {count} queued messages were cancelled."),
        }
        self.tx.clear_queue(self.session.id).await?;
        Ok(answer)
    }
}

/// The refusal of something that can't be done during a turn.
fn not_during_a_turn(wish: &str) -> String {
    format!("I'm in the middle of something. To {wish}, use /stop first.")
}

fn help() -> String {
    let lines: Vec<_> = COMMANDS.iter().map(|spec| format!("{} — {}", spec.usage(), spec.summary)).collect();
    format!(
        "{}\n\nAnything else is a message for the agent. A command may start with ! too.",
        lines.join("\n")
    )
}
