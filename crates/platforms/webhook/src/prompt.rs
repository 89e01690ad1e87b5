//! A route's `prompt`. Its command, checks and budget are read before any payload exists, so what
//! a payload adds is only ever text.

use tenax_core::command::{Brief, Command, GoalCommand};
use tenax_core::inbound::{MAX_MESSAGE_BYTES, Order};

use crate::refusal::Refusal;
use crate::template::{Context, Missing, Rendered, Template};

pub(crate) struct Prompt {
    text: Template,
    /// The goal, for a route that sets one. Each delivery gives it its text.
    goal: Option<Brief>,
}

impl Prompt {
    pub fn read(source: &str) -> Result<Self, String> {
        let (text, goal) = match Command::parse(source) {
            None => (source.to_owned(), None),
            Some(_) if options(source).any(has_template_syntax) => {
                return Err("a `check:` or `budget:` line has template syntax, which would let a payload \
                            choose what runs or what it costs; write the line out"
                    .into());
            }
            Some(Command::Goal(GoalCommand::Set(brief))) if options(&brief.text).next().is_some() => {
                return Err("`check:` and `budget:` lines count only at the very end of `prompt`, outside \
                            every {% … %} block; move them there"
                    .into());
            }
            Some(Command::Goal(GoalCommand::Set(mut brief))) => {
                (std::mem::take(&mut brief.text), Some(brief))
            }
            Some(Command::Unreadable(fault)) => return Err(format!("`prompt` can't be read: {fault}")),
            Some(_) => {
                return Err("the only command that `prompt` can hold is `/goal <text>`; for the others \
                            use `commands: true`"
                    .into());
            }
        };
        Ok(Self { text: Template::new("prompt", &text, Missing::Omit)?, goal })
    }

    pub fn has_checks(&self) -> bool {
        self.goal.as_ref().is_some_and(|goal| !goal.checks.is_empty())
    }

    pub fn order(&self, context: &Context) -> Result<Order, Refusal> {
        let Rendered { text, is_cut } = self.text.render(context, MAX_MESSAGE_BYTES)?;
        match &self.goal {
            _ if is_cut => Err(Refusal::TooLarge(
                "the route's `prompt` comes to over 1 MB; take part of a long value, as in {{ log[:5000] }}",
            )),
            _ if text.is_empty() => Err(self.text.refusal("it comes out empty")),
            Some(goal) => Ok(Order::Command(Command::Goal(GoalCommand::Set(Brief { text, ..goal.clone() })))),
            None => Ok(Order::Message(text)),
        }
    }
}

/// Returns the lines that are meant as a check or a budget, even behind a `{% … %}` tag.
fn options(source: &str) -> impl Iterator<Item = &str> {
    let is_option = |part: &str| {
        let label = part.split_once(':').map(|(label, _)| label.trim().to_lowercase());
        matches!(label.as_deref(), Some("check" | "budget"))
    };
    source.lines().filter(move |line| line.split("%}").any(is_option))
}

fn has_template_syntax(line: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|opening| line.contains(opening))
}
