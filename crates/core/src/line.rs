//! A chat's line of goals.
//!
//! Nothing here starts a goal. The next one is due whenever the chat's session
//! [has nothing else to do](crate::session::Session::line_is_due), just as a goal's continuation is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::author::Author;
use crate::budget::Budget;
use crate::command::Brief;
use crate::goal::{Criteria, Goal};
use crate::ids::{GoalId, JobId, RequestId, SessionId};
use crate::text::headline;
use crate::turn::Prompt;

/// The most goals that people can have waiting in one line. As many scheduled ones can wait beside them.
pub const MAX_WAITING: usize = 50;
/// The number of goals at which a line that never empties is summed up anyway.
const LONGEST_RUN: usize = 100;
const TITLE_CHARS: usize = 100;

/// A goal that has been asked for, and is not set yet. Every source of goals makes one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GoalRequest {
    pub criteria: Criteria,
    /// The folder's name. Without one the goal works where its chat does.
    pub folder: Option<String>,
    pub budget: Budget,
    /// The message that opens its first turn. Its author is the goal's.
    pub prompt: Prompt,
    /// The checks that run with the rights of the members who added them.
    pub members_checks: BTreeMap<String, Author>,
}

/// The goals that wait in a chat, and those that have had their turn since the last summing-up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    waiting: Vec<Waiting>,
    /// The line stays held although no paused goal holds it. An empty line is never held in this way.
    is_held: bool,
    run: Vec<GoalId>,
}

/// One goal in a line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    /// Its number in `/goals`, which it keeps when it starts.
    pub number: u32,
    /// The beginning of its text.
    pub title: String,
    pub author: Author,
    pub start: Start,
    /// The job that scheduled it. Such a goal starts even while the line is held.
    pub job: Option<JobId>,
    /// The album that its files belong to, whose later parts join it.
    pub album: Option<String>,
    /// The reason why it could not start. It is passed over until a person resumes or removes it.
    pub obstacle: Option<String>,
}

/// The way in which a waiting goal starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// It is set from this stored [`GoalRequest`].
    Set(RequestId),
    /// It was set aside, and is resumed in this session.
    Resume(SessionId),
}

impl GoalRequest {
    /// Makes the request for `brief`. `budget` is the whole of it, with the defaults for what the brief leaves out.
    pub fn new(Brief { text, checks, folder, protected, .. }: Brief, budget: Budget, prompt: Prompt) -> Self {
        let criteria = Criteria { text, subgoals: Vec::new(), checks, protected };
        Self { criteria, folder, budget, prompt, members_checks: BTreeMap::new() }
    }
}

impl Waiting {
    pub fn new(number: u32, text: &str, author: Author, start: Start) -> Self {
        let title = headline(text, TITLE_CHARS);
        Self { number, title, author, start, job: None, album: None, obstacle: None }
    }

    /// Makes the entry with which `author` has `goal` resumed in its `session`.
    pub fn to_resume(goal: &Goal, session: SessionId, author: Author) -> Self {
        Self::new(goal.number(), &goal.criteria().text, author, Start::Resume(session))
    }
}

impl Line {
    pub fn waiting(&self) -> &[Waiting] {
        &self.waiting
    }

    pub fn find(&self, number: u32) -> Option<&Waiting> {
        self.waiting.iter().find(|it| it.number == number)
    }

    /// Returns the goal that would start next.
    pub fn next(&self, is_held: bool) -> Option<&Waiting> {
        self.waiting.iter().find(|it| it.obstacle.is_none() && (it.job.is_some() || !is_held))
    }

    /// Returns whether one more goal fits, among the scheduled ones or among the others.
    pub fn has_room(&self, is_scheduled: bool) -> bool {
        self.waiting.iter().filter(|it| it.job.is_some() == is_scheduled).count() < MAX_WAITING
    }

    /// Returns whether a goal in it could not start.
    pub fn needs_person(&self) -> bool {
        self.waiting.iter().any(|it| it.obstacle.is_some())
    }

    pub fn push_back(&mut self, waiting: Waiting) {
        self.waiting.push(waiting);
    }

    pub fn push_front(&mut self, waiting: Waiting) {
        self.waiting.insert(0, waiting);
    }

    pub fn remove(&mut self, number: u32) -> Option<Waiting> {
        let removed = self.waiting.remove(self.waiting.iter().position(|it| it.number == number)?);
        self.is_held &= !self.waiting.is_empty();
        Some(removed)
    }

    /// Puts the goal `number` just before the goal `other`, and returns whether both are in the line.
    pub fn move_before(&mut self, number: u32, other: u32) -> bool {
        let place = |number| self.waiting.iter().position(|it| it.number == number);
        let Some((from, to)) = place(number).zip(place(other)) else { return false };
        let moved = self.waiting.remove(from);
        self.waiting.insert(to - usize::from(from < to), moved);
        true
    }

    pub fn set_obstacle(&mut self, number: u32, obstacle: Option<String>) {
        if let Some(waiting) = self.waiting.iter_mut().find(|it| it.number == number) {
            waiting.obstacle = obstacle;
        }
    }

    pub fn is_held(&self) -> bool {
        self.is_held
    }

    pub fn hold(&mut self) {
        self.is_held = !self.waiting.is_empty();
    }

    pub fn release(&mut self) {
        self.is_held = false;
    }

    /// Holds the line of a chat that is no longer private, and takes out of it what only its person may see.
    pub fn conceal(&mut self) {
        self.run.clear();
        self.waiting.retain(|it| matches!(it.start, Start::Set(_)));
        for waiting in &mut self.waiting {
            (waiting.title, waiting.job, waiting.obstacle) =
                ("A goal that was asked for in private".into(), None, None);
        }
        self.hold();
    }

    /// Returns the goals that the next summing-up tells of, in the order in which they started.
    pub fn run(&self) -> &[GoalId] {
        &self.run
    }

    /// Counts `goal` in the next summing-up, unless it is on its own.
    pub fn add_to_run(&mut self, goal: GoalId) {
        if !(self.run.contains(&goal) || (self.run.is_empty() && self.waiting.is_empty())) {
            self.run.push(goal);
        }
    }

    pub fn take_run(&mut self) -> Vec<GoalId> {
        std::mem::take(&mut self.run)
    }

    /// Returns whether it is time for the summing-up, once the chat is free.
    pub fn is_finished(&self, is_held: bool) -> bool {
        self.run.len() >= LONGEST_RUN || !(self.run.is_empty() || is_held || self.next(is_held).is_some())
    }

    /// Puts the goals of `other` behind these. If either line was held, the whole is.
    pub fn append(&mut self, other: Self) {
        let first_free = self.waiting.iter().chain(&other.waiting).map(|it| it.number).max().unwrap_or(0) + 1;
        for (waiting, spare) in other.waiting.into_iter().zip(first_free..) {
            let number = if self.find(waiting.number).is_some() { spare } else { waiting.number };
            self.waiting.push(Waiting { number, ..waiting });
        }
        self.run.extend(other.run);
        self.is_held |= other.is_held;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line_of(numbers: &[u32]) -> Line {
        let waiting = |&number| Waiting::new(number, "Work", Author::default(), Start::Set(RequestId(1)));
        Line { waiting: numbers.iter().map(waiting).collect(), ..Line::default() }
    }

    #[test]
    fn the_next_goal_is_the_first_that_nothing_keeps_back() {
        let mut line = line_of(&[1, 2, 3]);
        line.waiting[2].job = Some(JobId(1));
        line.set_obstacle(1, Some("There is no such folder.".into()));
        assert_eq!([false, true].map(|is_held| line.next(is_held).unwrap().number), [2, 3]);
    }

    #[test]
    fn a_goal_moves_in_either_direction() {
        for (number, other, order) in
            [(3, 1, [3, 1, 2]), (1, 3, [2, 1, 3]), (2, 2, [1, 2, 3]), (2, 9, [1, 2, 3])]
        {
            let mut line = line_of(&[1, 2, 3]);
            assert_eq!((line.move_before(number, other), line), (other != 9, line_of(&order)));
        }
    }

    #[test]
    fn two_lines_that_are_joined_have_no_number_twice() {
        let mut line = line_of(&[1, 2]);
        line.append(line_of(&[2, 3]));
        assert_eq!(line.waiting().iter().map(|it| it.number).collect::<Vec<_>>(), [1, 2, 4, 3]);
    }
}
