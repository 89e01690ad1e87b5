//! The tools that act on the chat, and the list of all the tools that a turn has.

mod delegate;
mod goal;
mod memory;
mod plan;
mod recall;
mod reread;
mod save_skill;
mod schedule;
mod send_file;
mod step;

use tenax_agent::trimming::REREAD;
use tenax_core::terms::Terms;
use tenax_core::tool::Toolbox;
use tenax_tools::Tools;

pub(super) use self::send_file::NAME as SEND_FILE;
use super::worker::Worker;

/// The names of the tools that act on the chat or its history, for checking a config before any turn exists.
pub const CHAT_TOOLS: [&str; 9] = [
    goal::NAME,
    plan::NAME,
    delegate::NAME,
    schedule::NAME,
    memory::NAME,
    recall::NAME,
    REREAD,
    save_skill::NAME,
    send_file::NAME,
];

/// Lists the tools that the chat's terms allow. The order is fixed, so that prompt caches hold.
pub(super) async fn toolbox<'a>(worker: &'a Worker<'a>, tools: &'a Tools, terms: &Terms) -> Toolbox<'a> {
    let mut toolbox = tools.builtin();
    toolbox.add(goal::GoalTool::new(worker, tools));
    toolbox.add(plan::PlanTool(worker));
    toolbox.add(delegate::Delegate(worker));
    toolbox.add(schedule::ScheduleTool { worker, tools });
    toolbox.add(memory::MemoryTool(worker));
    toolbox.add(recall::Recall(worker));
    toolbox.add(reread::Reread(worker));
    if tools.reaches_files() {
        toolbox.add(save_skill::SaveSkill::new(tools));
    }
    let largest_file = worker.services().platforms.largest_file(worker.chat(), terms);
    if let Some(largest_file) = largest_file.filter(|_| tools.reaches_files()) {
        toolbox.add(send_file::SendFile { worker, tools, largest_file });
    }
    tools.add_mcp_tools(&mut toolbox).await;
    toolbox.retain(|name| terms.allow(name));
    toolbox
}

/// Lists the tools of a child agent, which are its parent's without those that act on the chat.
pub(super) async fn for_child<'a>(worker: &'a Worker<'a>, tools: &'a Tools, terms: &Terms) -> Toolbox<'a> {
    let mut toolbox = tools.builtin();
    toolbox.add(reread::Reread(worker));
    tools.add_mcp_tools(&mut toolbox).await;
    toolbox.retain(|name| terms.allow(name));
    toolbox
}
