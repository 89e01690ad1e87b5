//! A chat's line of goals.

use askama::Template;
use askama::filters::HtmlSafe;
use tenax_core::line::Waiting;
use tenax_core::session::Session;

use super::figures::with_code;
use super::page::numbered_goal;

#[derive(Template)]
#[template(path = "parts/line.html")]
pub(super) struct LinePanel {
    /// The chat's current one.
    pub session: Session,
}

impl HtmlSafe for LinePanel {}

/// One waiting goal. `address` is the API's for it.
struct Place<'a> {
    goal: &'a Waiting,
    address: String,
    moves: [Move; 2],
}

/// A step up or down, with the address and the number that the request for it needs. At an end of the line there is none.
struct Move {
    direction: &'static str,
    request: Option<(String, u32)>,
}

impl LinePanel {
    fn places(&self) -> Vec<Place<'_>> {
        let (chat, waiting) = (&self.session.chat, self.session.line.waiting());
        // A step down is the next goal's step up.
        let step_up = |at: usize| {
            let (goal, ahead) = (waiting.get(at)?, waiting.get(at.checked_sub(1)?)?);
            Some((format!("{}/move", numbered_goal(chat, goal.number)), ahead.number))
        };
        let moves = |at| {
            [
                Move { direction: "up", request: step_up(at) },
                Move { direction: "down", request: step_up(at + 1) },
            ]
        };
        let places = waiting.iter().enumerate();
        places
            .map(|(at, goal)| Place { goal, address: numbered_goal(chat, goal.number), moves: moves(at) })
            .collect()
    }

    /// Returns the title of the goal that the line waits for.
    fn ahead(&self) -> Option<String> {
        self.session.unfinished_goal().map(|goal| tenax_core::text::headline(&goal.criteria().text, 80))
    }
}
