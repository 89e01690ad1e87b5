//! The control plane. A command is decided, carried out and answered in the transaction that
//! accepts it, so it never waits for a turn.

mod history;
mod model;
mod reload;
mod report;
pub mod sessions;

use tenax_agent::prompt;
use tenax_core::command::{Brief, COMMANDS, Command, GoalCommand, GoalsCommand};
use tenax_core::goal::Goal;
use tenax_core::inbound::Post;
use tenax_core::line::GoalRequest;
use tenax_core::transcript::Origin;
use tenax_core::turn::Prompt;

use crate::changes::{diff, rollback, turns};
use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::session::stop::stop;
use crate::session::{SessionTx, queue};
use crate::turn::approval;
use crate::{folder, goal, line, memory, recall, rights, schedule, share};

/// Carries out `command`, which came in `post`, and posts its answer.
pub async fn run(tx: &mut SessionTx<'_>, command: Command, post: &Post) -> Outcome {
    rights::ensure_allowed(tx, &command)?;
    let answer = match command {
        Command::Goal(command) => return run_goal_command(tx, command, post).await,
        Command::Next(brief) => return line::add::add(tx, request_of(tx, post, brief), None).await.map(drop),
        Command::Goals(GoalsCommand::Resume(number)) => return line::edit::resume(tx, number).await,
        Command::Goals(GoalsCommand::Remove(number)) => line::edit::remove(tx, number).await?,
        Command::Goals(GoalsCommand::Clear) => line::edit::clear(tx).await?,
        Command::Goals(GoalsCommand::List) => line::overview::show(tx).await?,
        Command::Answer(choice) => return approval::answer(tx, choice, post.written_at).await,
        Command::Wait(request) => return goal::wait::begin(tx, request, false).await.map(drop),
        Command::Steer(text) => {
            let can_join = tx.session().turn.is_some() && post.files.is_empty();
            return enqueue(tx, &Post { text, ..post.clone() }, can_join).await;
        }
        Command::Diff(target) => {
            diff::begin(tx, target);
            return Ok(());
        }
        Command::Rollback(request) => return Ok(rollback::begin(tx, request).map(drop)?),
        Command::Search(words) => return Ok(recall::begin(tx, &words)?),
        Command::ListChanges => Outgoing::info(turns::list(tx).await?).in_own_words(),
        Command::Cd(typed) => Outgoing::info(folder::change(tx, &typed)?).in_own_words(),
        Command::Share(edit) => Outgoing::info(share::edit(tx, edit).await?).in_own_words(),
        Command::Edit(list, edit) => goal::edit::edit_list(tx, list, edit).await?,
        Command::Budget(change) => Outgoing::info(goal::edit::change_budget(tx, change).await?),
        Command::Stop => stop_here(tx).await?,
        Command::Retry => Outgoing::info(history::retry(tx).await?).in_own_words(),
        Command::Undo => Outgoing::info(history::undo(tx).await?).in_own_words(),
        Command::Compact => history::compact(tx)?,
        Command::Model(name) => model::choose(tx, name)?,
        Command::Reasoning(effort) => model::choose_effort(tx, effort)?,
        Command::ShowReasoning => model::show_effort(tx),
        Command::Schedule(edit) => Outgoing::info(schedule::edit::edit(tx, edit).await?),
        Command::Memory(edit) => memory::edit(tx, edit).await?.notice(),
        Command::New => Outgoing::info(sessions::start_new(tx).await?).in_own_words(),
        Command::Sessions => sessions::list(tx).await?,
        Command::Resume(wanted) => sessions::resume(tx, &wanted).await?,
        Command::Status => Outgoing::info(report::status(tx).await?).urgent(),
        Command::Reload => reload::begin(tx),
        Command::Usage => Outgoing::info(report::usage(tx).await?),
        Command::Help => Outgoing::info(help()).in_own_words(),
        Command::Unreadable(fault) => return Err(Refusal::Unreadable(fault).into()),
        Command::Unknown { typed, nearest } => return Err(Refusal::UnknownCommand { typed, nearest }.into()),
    };
    Ok(tx.say(answer).await?)
}

async fn run_goal_command(tx: &mut SessionTx<'_>, command: GoalCommand, post: &Post) -> Outcome {
    let only_line_is_held = tx.session().line.is_held() && tx.session().unfinished_goal().is_none();
    let answer = match (command, tx.session().goal.as_ref().map(Goal::id)) {
        (GoalCommand::Set(brief), Some(_)) if brief.is_keep_going() => {
            line::edit::resume_with_goal(tx).await?
        }
        (GoalCommand::Set(brief), _) => return goal::set::set_now(tx, request_of(tx, post, brief)).await,
        (command @ (GoalCommand::Resume | GoalCommand::Clear), _) if only_line_is_held => {
            line::edit::release(tx, &command).await?
        }
        (GoalCommand::Status, _) => goal::report::status(tx).await?,
        (_, None) => return Err(goal::report::no_goal(tx).await?.into()),
        (GoalCommand::Log, Some(goal)) => goal::report::log(tx, goal).await?,
        (GoalCommand::Pause, _) => goal::control::pause(tx).await?,
        (GoalCommand::Resume, _) => line::edit::resume_with_goal(tx).await?,
        (GoalCommand::Clear, _) => goal::control::clear(tx).await?,
    };
    Ok(tx.say(answer).await?)
}

/// Carries out `/stop`. If that finds nothing to stop, the person may mean a goal in a thread or its channel.
async fn stop_here(tx: &mut SessionTx<'_>) -> Outcome<Outgoing> {
    let stopped = stop(tx).await?;
    let pointer = match stopped.is_nothing() {
        true => goal::report::pointer(tx, Goal::is_running).await?,
        false => String::new(),
    };
    Ok(Outgoing::info(stopped).in_own_words().with_hint(pointer).urgent())
}

fn request_of(tx: &SessionTx<'_>, post: &Post, brief: Brief) -> GoalRequest {
    let (budget, prompt) =
        (tx.services().settings().budget.with(brief.budget), prompt_of(tx, post, &brief.text));
    GoalRequest::new(brief, budget, prompt)
}

/// Queues `post` as a message for the agent. One that `steers` may join the running turn.
pub async fn enqueue(tx: &mut SessionTx<'_>, post: &Post, steers: bool) -> Outcome {
    queue::push(tx, &post.id, &prompt_of(tx, post, &post.text), steers).await?;
    tx.set_title(post.files.first().filter(|_| post.text.is_empty()).map_or(&post.text, |file| &file.name));
    Ok(())
}

/// Makes a prompt of `text`, which is all or part of the post's.
fn prompt_of(tx: &SessionTx<'_>, post: &Post, text: &str) -> Prompt {
    let prompt = Prompt::of_text(prompt::user_message(post, text), Origin::Person, tx.author());
    Prompt { files: post.files.clone(), album: post.album.clone(), ..prompt }
}

fn help() -> String {
    let lines: Vec<_> = COMMANDS.iter().map(|spec| format!("{} — {}", spec.usage(), spec.summary)).collect();
    format!(
        "{}\n\nAnything else is a message for the agent. A command may start with ! too.",
        lines.join("\n")
    )
}
