//! The one registry of commands. It feeds the parser, `/help` and the platforms' menus.

mod brief;
mod control_word;
mod goals;
mod mark;

use crate::budget::BudgetChange;
use crate::effort::Effort;
use crate::goal::List;
use crate::inbound::Choice;
use crate::rollback::{RollbackRequest, Target};
use crate::text::{nearest, unquoted};
use crate::wait::WaitRequest;
pub use brief::{BadBrief, BadCheck, Brief, Fields};
use control_word::Meaning;
pub use goals::GoalsCommand;
pub use mark::with_mark;

/// A command as menus and `/help` list it.
#[derive(Debug)]
pub struct Spec {
    /// Lower-case ASCII letters.
    pub name: &'static str,
    /// Empty if it takes none.
    pub arguments: &'static str,
    /// At most 100 characters, which every platform's menu can hold.
    pub summary: &'static str,
    /// `None` means that the argument does not fit `arguments`.
    read: fn(&str) -> Option<Command>,
}

pub const COMMANDS: &[Spec] = &[
    Spec {
        name: "goal",
        arguments: "[text | status | pause | resume | clear | log]",
        summary: "Set a goal that the agent works on until it is met",
        read: |argument| Some(read_goal(argument)),
    },
    Spec {
        name: "next",
        arguments: "text",
        summary: "Put a goal in line, to start when those before it are over",
        read: |argument| match Brief::read(argument) {
            _ if argument.is_empty() => Some(Command::Goals(GoalsCommand::List)),
            Ok(brief) => Some(Command::Next(brief)),
            Err(fault) => Some(Command::Unreadable(format!("No goal was put in line. {fault}"))),
        },
    },
    Spec {
        name: "goals",
        arguments: "[remove N | resume N | clear]",
        summary: "List this chat's goals, remove or resume one, or empty the line",
        read: |argument| GoalsCommand::read(argument).map(Command::Goals),
    },
    Spec {
        name: "subgoal",
        arguments: "[text | remove N | clear]",
        summary: "Add, list or remove further criteria for the goal",
        read: |argument| Some(Command::Edit(List::Subgoals, ListEdit::read(argument))),
    },
    Spec {
        name: "check",
        arguments: "[command | remove N | clear]",
        summary: "Add, list or remove commands that must succeed before the goal is done",
        read: |argument| match ListEdit::read(argument) {
            ListEdit::Add(typed) => Some(match brief::read_check(&typed) {
                Ok(command) => Command::Edit(List::Checks, ListEdit::Add(command)),
                Err(fault) => Command::Unreadable(format!("No check was added. {fault}")),
            }),
            edit => Some(Command::Edit(List::Checks, edit)),
        },
    },
    Spec {
        name: "budget",
        arguments: "[40 turns, 2M tokens, $5, 3h]",
        summary: "Show or change what the goal may spend",
        read: |argument| match argument {
            "" => Some(Command::Budget(BudgetChange::default())),
            _ => Some(argument.parse().map_or_else(Command::unreadable, Command::Budget)),
        },
    },
    Spec {
        name: "wait",
        arguments: "20m | webhook ROUTE [field=value]",
        summary: "Put the goal to sleep for a time, or until a webhook comes",
        read: |argument| Some(argument.parse().map_or_else(Command::unreadable, Command::Wait)),
    },
    Spec {
        name: "stop",
        arguments: "",
        summary: "Stop at once: end the turn, pause the goal and cancel waiting messages",
        read: |_| Some(Command::Stop),
    },
    Spec {
        name: "steer",
        arguments: "text",
        summary: "Tell the agent something at its next step, without waiting for the turn to end",
        read: |argument| (!argument.is_empty()).then(|| Command::Steer(argument.to_owned())),
    },
    Spec {
        name: "approve",
        arguments: "[always]",
        summary: "Let the tool that asked go ahead",
        read: |argument| match argument.to_lowercase().as_str() {
            "" => Some(Command::Answer(Choice::Approve)),
            "always" => Some(Command::Answer(Choice::Always)),
            _ => None,
        },
    },
    Spec {
        name: "deny",
        arguments: "",
        summary: "Refuse the tool that asked",
        read: |_| Some(Command::Answer(Choice::Deny)),
    },
    Spec {
        name: "cd",
        arguments: "[folder]",
        summary: "Show or choose the folder in which this chat works",
        read: |argument| Some(Command::Cd(unquoted(argument).to_owned())),
    },
    Spec {
        name: "share",
        arguments: "[folder | remove N | clear]",
        summary: "Give this chat's members a folder of the workspace, or list or take back those given",
        read: |argument| Some(Command::Share(ListEdit::read(argument))),
    },
    Spec {
        name: "diff",
        arguments: "[N]",
        summary: "Show what the goal has changed, or what turn N has",
        read: |argument| match argument {
            "" => Some(Command::Diff(None)),
            _ => Target::read(argument).map(|target| Command::Diff(Some(target))),
        },
    },
    Spec {
        name: "rollback",
        arguments: "[last | N | all] [path …]",
        summary: "List the turns that changed files, or put the files back as they were before one",
        read: |argument| match argument {
            _ if argument.is_empty() || argument.eq_ignore_ascii_case("list") => Some(Command::ListChanges),
            _ => RollbackRequest::read(argument).map(Command::Rollback),
        },
    },
    Spec {
        name: "new",
        arguments: "",
        summary: "Start a fresh session",
        read: |argument| argument.is_empty().then_some(Command::New),
    },
    Spec {
        name: "sessions",
        arguments: "",
        summary: "List this chat's sessions",
        read: |_| Some(Command::Sessions),
    },
    Spec {
        name: "resume",
        arguments: "[N | title]",
        summary: "Go back to an earlier session",
        read: |argument| Some(Command::Resume(argument.to_owned())),
    },
    Spec {
        name: "search",
        arguments: "words",
        summary: "Find what was said in past sessions",
        read: |argument| (!argument.is_empty()).then(|| Command::Search(argument.to_owned())),
    },
    Spec {
        name: "retry",
        arguments: "",
        summary: "Withdraw the last turn and run it again",
        read: |argument| argument.is_empty().then_some(Command::Retry),
    },
    Spec {
        name: "undo",
        arguments: "",
        summary: "Withdraw the last turn from the conversation",
        read: |argument| argument.is_empty().then_some(Command::Undo),
    },
    Spec {
        name: "compact",
        arguments: "",
        summary: "Replace the conversation so far with a summary",
        read: |_| Some(Command::Compact),
    },
    Spec {
        name: "model",
        arguments: "[name | default]",
        summary: "Show or switch this session's model",
        read: |argument| {
            let is_a_name = argument.len() <= 200 && !argument.contains(char::is_whitespace);
            is_a_name.then(|| Command::Model(argument.to_owned()))
        },
    },
    Spec {
        name: "reasoning",
        arguments: "[low | medium | high | … | default]",
        summary: "Show or set how hard this session's model reasons",
        read: |argument| match argument {
            "" => Some(Command::ShowReasoning),
            _ if argument.eq_ignore_ascii_case("default") => Some(Command::Reasoning(None)),
            _ => Some(argument.parse().map_or_else(Command::unreadable, |it| Command::Reasoning(Some(it)))),
        },
    },
    Spec {
        name: "schedule",
        arguments: "[remove N | clear]",
        summary: "List or remove this chat's reminders and recurring jobs",
        read: |argument| Some(Command::Schedule(ListEdit::read(argument))),
    },
    Spec {
        name: "memory",
        arguments: "[text | remove N | clear]",
        summary: "See or change what the agent remembers about you",
        read: |argument| Some(Command::Memory(ListEdit::read(argument))),
    },
    Spec {
        name: "status",
        arguments: "",
        summary: "Show the session, the model, the queue and the sandbox",
        read: |_| Some(Command::Status),
    },
    Spec {
        name: "reload",
        arguments: "",
        summary: "Take up changed settings, keys, skills and platforms without a restart",
        read: |argument| argument.is_empty().then_some(Command::Reload),
    },
    Spec { name: "usage", arguments: "", summary: "Show tokens and cost", read: |_| Some(Command::Usage) },
    Spec { name: "help", arguments: "", summary: "List the commands", read: |_| Some(Command::Help) },
];

impl Spec {
    /// Returns the name and its arguments, as in `/approve [always]`.
    pub fn usage(&self) -> String {
        format!("/{} {}", self.name, self.arguments).trim_end().to_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Goal(GoalCommand),
    Next(Brief),
    Goals(GoalsCommand),
    Edit(List, ListEdit),
    /// One that names nothing shows the budget.
    Budget(BudgetChange),
    Wait(WaitRequest),
    Stop,
    Steer(String),
    Answer(Choice),
    /// An empty name shows the folder.
    Cd(String),
    Share(ListEdit),
    Diff(Option<Target>),
    /// `/rollback` alone.
    ListChanges,
    Rollback(RollbackRequest),
    New,
    Sessions,
    /// A number or part of a title; empty for the previous session.
    Resume(String),
    Search(String),
    Retry,
    Undo,
    Compact,
    /// Empty to show it.
    Model(String),
    /// `None` goes back to the configured level.
    Reasoning(Option<Effort>),
    /// `/reasoning` alone.
    ShowReasoning,
    Schedule(ListEdit),
    Memory(ListEdit),
    Status,
    Reload,
    Usage,
    Help,
    /// A command with an argument that it does not take, and the answer that says so.
    Unreadable(String),
    /// A lone `/word` that is no command.
    Unknown {
        typed: String,
        nearest: &'static str,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GoalCommand {
    Set(Brief),
    Status,
    Pause,
    Resume,
    Clear,
    Log,
}

const GOAL_HELP: &str = "/goal <text> sets a goal, and the agent works until it is met. For example:\n\n\
    /goal Get the tests green\nfolder: shop\ncheck: cargo test\nprotect: tests/\nbudget: 40 turns, $5\n\n\
    /goal status, pause, resume, clear and log control it, and /stop ends the work at once. /next <text> puts \
    another goal in line.";

/// Reads the argument of `/goal`.
fn read_goal(argument: &str) -> Command {
    let meaning = if argument.is_empty() { Some(Meaning::Status) } else { control_word::read(argument) };
    match meaning {
        Some(Meaning::Status) => Command::Goal(GoalCommand::Status),
        Some(Meaning::Pause) => Command::Goal(GoalCommand::Pause),
        Some(Meaning::Resume) => Command::Goal(GoalCommand::Resume),
        Some(Meaning::Clear) => Command::Goal(GoalCommand::Clear),
        Some(Meaning::Log) => Command::Goal(GoalCommand::Log),
        Some(Meaning::Stop) => Command::Stop,
        Some(Meaning::Help) => Command::unreadable(GOAL_HELP),
        Some(Meaning::End) => Command::unreadable(
            "Nothing was changed. /stop ends the work at once, /goal pause lets the turn finish first, and \
             /goal clear drops the goal.",
        ),
        Some(Meaning::Slip(command)) => {
            Command::Unreadable(format!("Nothing was changed. Did you mean {command}?"))
        }
        None => match Brief::read(argument) {
            Ok(brief) => Command::Goal(GoalCommand::Set(brief)),
            Err(fault) => Command::Unreadable(format!("No goal was set. {fault}")),
        },
    }
}

/// What to do with a numbered list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListEdit {
    Show,
    Add(String),
    /// Counted from 1. A number that is missing or out of all range is 0, which no item has.
    Remove(usize),
    Clear,
}

impl ListEdit {
    fn read(argument: &str) -> Self {
        let lowered = argument.to_lowercase();
        match lowered.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Self::Show,
            ["clear"] => Self::Clear,
            ["remove"] => Self::Remove(0),
            ["remove", number] if number.parse::<f64>().is_ok_and(f64::is_finite) => {
                Self::Remove(number.parse().unwrap_or(0))
            }
            _ => Self::Add(argument.to_owned()),
        }
    }
}

impl Command {
    /// Reads a command. It returns `None` if `text` is a message for the agent, even one that looks like a command.
    pub fn parse(text: &str) -> Option<Self> {
        // It may come from a file, and a shell would take a carriage return for part of a check.
        let text = text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
        // Slack threads and Matrix clients swallow the slash, so `!` does as well.
        let unmarked = text.strip_prefix(['/', '!'])?;
        let (name, argument) = unmarked.split_once(char::is_whitespace).unwrap_or((unmarked, ""));
        if let Some(spec) = COMMANDS.iter().find(|spec| spec.name.eq_ignore_ascii_case(name)) {
            let misused = || Self::Unreadable(format!("That command is used like this: {}", spec.usage()));
            return Some((spec.read)(argument.trim()).unwrap_or_else(misused));
        }
        let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        if !(text.starts_with('/') && is_word && argument.is_empty()) {
            return None;
        }
        let nearest = nearest(name, COMMANDS.iter().map(|spec| spec.name))?;
        Some(Self::Unknown { typed: name.to_owned(), nearest })
    }

    /// Returns whether `text` is one of Tenax's commands, and not a message or another bot's command.
    pub fn is_known(text: &str) -> bool {
        !matches!(Self::parse(text), None | Some(Self::Unknown { .. }))
    }

    /// Returns whether its text is for the agent, which then has a use for the files that come with it.
    pub fn reaches_agent(&self) -> bool {
        matches!(self, Self::Goal(GoalCommand::Set(_)) | Self::Next(_) | Self::Steer(_))
    }

    fn unreadable(fault: impl ToString) -> Self {
        Self::Unreadable(fault.to_string())
    }
}

/// Returns the choice that `text` makes if it is a lone yes or no.
pub fn yes_or_no(text: &str) -> Option<Choice> {
    match text.trim().trim_end_matches(['.', '!']).to_lowercase().as_str() {
        "yes" | "y" => Some(Choice::Approve),
        "no" | "n" => Some(Choice::Deny),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_control_word_controls_only_when_it_is_the_whole_argument() {
        assert_eq!(Command::parse("/goal clear"), Some(Command::Goal(GoalCommand::Clear)));
        assert_eq!(
            Command::parse("/goal clear the cache folder"),
            Some(Command::Goal(GoalCommand::Set(Brief {
                text: "clear the cache folder".into(),
                ..Brief::default()
            })))
        );
        assert_eq!(
            Command::parse("/subgoal remove 2"),
            Some(Command::Edit(List::Subgoals, ListEdit::Remove(2)))
        );
        assert_eq!(
            Command::parse("/subgoal remove -1"),
            Some(Command::Edit(List::Subgoals, ListEdit::Remove(0)))
        );
        assert_eq!(
            Command::parse("/subgoal Remove 2 warnings"),
            Some(Command::Edit(List::Subgoals, ListEdit::Add("Remove 2 warnings".into())))
        );
    }

    #[test]
    fn case_spacing_and_the_prefix_make_no_difference() {
        for text in ["/goal pause", "  /GOAL  Pause\r\n", "!goal pause", "/goal\npause", "/goal\u{a0}pause"] {
            assert_eq!(Command::parse(text), Some(Command::Goal(GoalCommand::Pause)), "{text:?}");
        }
    }

    #[test]
    fn a_command_from_a_file_with_a_bom_and_crlf_is_the_same() {
        let expected = Command::Edit(List::Checks, ListEdit::Add("cd app && make".into()));
        assert_eq!(Command::parse("\u{feff}/check cd app\r\nmake\r\n"), Some(expected));
    }

    #[test]
    fn text_that_only_looks_like_a_command_is_a_message() {
        for text in ["/etc/hosts is empty", "/etc/hosts", "!important", "/tmp is full", "/", "!", "goal"] {
            assert_eq!(Command::parse(text), None, "{text:?}");
        }
    }

    #[test]
    fn a_lone_unknown_word_gets_the_nearest_name() {
        for (typed, nearest) in [("gaol", "goal"), ("stauts", "status"), ("session", "sessions")] {
            let expected = Command::Unknown { typed: typed.into(), nearest };
            assert_eq!(Command::parse(&format!("/{typed}")), Some(expected));
        }
    }

    #[test]
    fn a_qualified_approval_approves_nothing() {
        let usage = "That command is used like this: /approve [always]".to_owned();
        assert_eq!(Command::parse("/approve never"), Some(Command::Unreadable(usage)));
        assert_eq!(yes_or_no("Yes!"), Some(Choice::Approve));
        assert_eq!(yes_or_no("yes, but not now"), None);
    }

    #[test]
    fn every_command_fits_the_platforms_menus() {
        for spec in COMMANDS {
            assert!(spec.name.bytes().all(|byte| byte.is_ascii_lowercase()), "{}", spec.name);
            assert!(spec.summary.chars().count() <= 100, "{}", spec.name);
        }
    }
}
