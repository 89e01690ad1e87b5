//! A route's `prompt`. Its command, checks and budget are read before any payload exists, so what
//! a payload adds is only ever text.

use tenax_core::command::{Brief, Command, GoalCommand};
use tenax_core::inbound::{MAX_MESSAGE_BYTES, Order};

use crate::refusal::Refusal;
use crate::template::{Context, Missing, Rendered, Template};

const TEMPLATE_IN_LABEL: &str = "a `check:` or `budget:` line has template syntax, which would let a payload \
                                 choose what runs or what it costs; write the line out";

pub(crate) struct Prompt {
    text: Template,
    /// The goal, for a route that sets one. Each delivery gives it its text.
    goal: Option<Brief>,
}

impl Prompt {
    pub fn read(source: &str) -> Result<Self, String> {
        let command = Command::parse(source);
        if command.is_some() {
            labels_are_fixed(source)?;
        }
        let (text, goal) = match command {
            None => (source.to_owned(), None),
            Some(Command::Goal(GoalCommand::Set(brief)))
                if brief.checks.iter().any(|it| has_template_syntax(it)) =>
            {
                return Err(TEMPLATE_IN_LABEL.into());
            }
            Some(Command::Goal(GoalCommand::Set(mut brief))) => {
                (std::mem::take(&mut brief.text), Some(brief))
            }
            Some(Command::Unreadable(fault)) if has_template_syntax(&fault) => {
                return Err(format!("{TEMPLATE_IN_LABEL}. {fault}"));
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

/// Refuses a label that a template's block surrounds. It would count whatever the block decides.
fn labels_are_fixed(source: &str) -> Result<(), String> {
    let mut above = String::new();
    for line in source.lines() {
        if line.split("%}").any(Brief::has_label) {
            let is_in_block = |text: &str| Template::new("prompt", text, Missing::Omit).is_err();
            if line.contains("{%") || line.contains("{#") {
                return Err(TEMPLATE_IN_LABEL.into());
            } else if is_in_block(&above) && !is_in_block(source) {
                return Err("a `check:` or `budget:` line is inside a {% … %} block; move it outside".into());
            }
        }
        above.extend([line, "\n"]);
    }
    Ok(())
}

fn has_template_syntax(line: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|opening| line.contains(opening))
}
