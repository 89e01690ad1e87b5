//! Numbering the turns that changed files, as `/rollback` lists them and as it and `/diff` take them.
//!
//! The numbers start again with each goal, so that a goal's turn has the number that its notices gave it.
//! Other turns, such as rollbacks, get the numbers after the goal's last. Those before the newest goal count down from 0.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use tenax_core::ids::{GoalId, SessionId, TurnId};
use tenax_core::rollback::Target;
use tenax_core::text::listed;
use tenax_store::{Page, Result, checkpoints, goals};

use super::journal::{Kind, MOST_NAMED, Row};
use crate::refusal::Refusal;
use crate::services::Services;
use crate::session::SessionTx;

const TURNS_LISTED: usize = 20;
const PATHS_LISTED: usize = 4;

/// A session's rows, oldest first, with the newest goal that it has had.
pub struct History {
    pub(crate) rows: Vec<Row>,
    goal: Option<GoalId>,
}

/// A turn that changed files.
pub struct ChangingTurn<'a> {
    pub number: i32,
    pub(crate) rows: &'a [Row],
}

impl History {
    pub(crate) async fn of(services: &Services, session: SessionId, rows: Vec<Row>) -> Result<Self> {
        let newest = services.store.records().goals(session, Page::newest(1)).await?.pop();
        Ok(Self { rows, goal: newest.map(|record| record.goal.id()) })
    }

    /// Returns whether `goal` is the one that `/rollback all` undoes.
    pub fn is_newest(&self, goal: GoalId) -> bool {
        self.goal == Some(goal)
    }

    /// Returns whether files of the session have been rolled back since `goal` last changed any.
    pub fn is_rolled_back(&self, goal: GoalId) -> bool {
        let turns = self.turns();
        let mut since_its_work =
            turns.iter().rev().take_while(|turn| turn.is_rollback() || turn.number_in(goal).is_none());
        since_its_work.any(|turn| turn.is_rollback())
    }

    /// Returns a number that is different after each call that has changed a file.
    pub fn version(&self) -> i64 {
        self.rows.iter().rfind(|row| row.body.after.is_some()).map_or(0, |row| row.id)
    }

    /// Returns the turns that changed files, or whose end could not be recorded.
    pub fn turns(&self) -> Vec<ChangingTurn<'_>> {
        let may_have_changed = |row: &Row| {
            !row.body.paths.is_empty() || (row.body.after.is_none() && row.body.kind == Kind::Tool)
        };
        let groups = self.rows.chunk_by(|a, b| a.turn == b.turn);
        let groups: Vec<_> = groups.filter(|rows| rows.iter().any(may_have_changed)).collect();
        let is_earlier = |rows: &&[Row]| self.goal.is_some_and(|goal| rows[0].turn.0 < goal.0);
        let (earlier, later) = groups.split_at(groups.partition_point(is_earlier));

        let logged: Vec<_> =
            later.iter().map(|rows| i32::try_from(rows[0].body.goal_turn).unwrap_or(0)).collect();
        // A turn that was stopped shares its number in the log with the next, which gets it here.
        let last_with: HashMap<_, _> = logged.iter().zip(0..).map(|(number, at)| (*number, at)).collect();
        let mut spare = logged.iter().copied().max().unwrap_or(0);
        let later_numbers = logged.iter().zip(0..).map(|(&number, at)| {
            if number > 0 && last_with[&number] == at {
                return number;
            }
            spare = spare.saturating_add(1);
            spare
        });
        let earlier_numbers =
            (0..earlier.len()).rev().map(|before| -i32::try_from(before).unwrap_or(i32::MAX));
        let numbers = earlier_numbers.chain(later_numbers);
        groups.iter().zip(numbers).map(|(rows, number)| ChangingTurn { number, rows }).collect()
    }

    /// Lists what `/rollback last` may mean if it is given paths: the last turn and, past any rollbacks, those before it.
    pub(crate) fn last_turns(&self) -> Vec<Target> {
        let turns = self.turns();
        let rollbacks = turns.iter().rev().take_while(|turn| turn.is_rollback()).count();
        turns.iter().rev().take(rollbacks + 1).map(|turn| Target::Turn(turn.number)).collect()
    }

    /// Returns the turn with `number`, or without one the last.
    pub(crate) fn turn(&self, number: Option<i32>) -> Result<ChangingTurn<'_>, Refusal> {
        let found = self.turns().into_iter().rfind(|turn| number.is_none_or(|number| number == turn.number));
        found.ok_or(number.map_or(Refusal::NothingChanged, Refusal::NoSuchTurn))
    }

    /// Returns the rows that a rollback to `target` undoes, and that point in words.
    pub(crate) fn since(&self, target: Target) -> Result<(&[Row], String), Refusal> {
        let (first, point) = match (target, self.goal) {
            (Target::All, Some(goal)) => {
                // A goal may have taken over the rows of the one before it.
                let first = self.rows.iter().find(|row| row.goal == Some(goal)).map(|row| row.turn.0);
                (first.unwrap_or(goal.0).min(goal.0), "before the goal".to_owned())
            }
            (Target::All, None) => (i64::MIN, "before this session".to_owned()),
            (Target::Turn(number), _) => self.turn(Some(number))?.start(),
            (Target::Last, _) => self.turn(None)?.start(),
        };
        match &self.rows[self.rows.partition_point(|row| row.turn.0 < first)..] {
            [] => Err(Refusal::NothingChanged),
            rows => Ok((rows, point)),
        }
    }
}

impl ChangingTurn<'_> {
    /// Returns its id, which unlike its number stays the same when another goal is set.
    pub fn id(&self) -> TurnId {
        self.rows[0].turn
    }

    /// Returns its number in the log of `goal`, or `None` if it changed no file for that goal. A rollback has 0.
    pub fn number_in(&self, goal: GoalId) -> Option<u32> {
        self.rows.iter().find(|row| row.goal == Some(goal)).map(|row| row.body.goal_turn)
    }

    pub fn began_at(&self) -> Timestamp {
        self.rows[0].at
    }

    pub fn is_rollback(&self) -> bool {
        self.rows[0].body.kind == Kind::Rollback
    }

    fn start(&self) -> (i64, String) {
        let what = if self.is_rollback() { "the rollback that was turn" } else { "turn" };
        (self.rows[0].turn.0, format!("before {what} {}", self.number))
    }

    /// Lists the paths that its rows name. There may be more.
    pub fn paths(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.rows
            .iter()
            .flat_map(|row| &row.body.paths)
            .map(String::as_str)
            .filter(|path| seen.insert(*path))
            .collect()
    }
}

/// Writes the answer to `/rollback` alone.
pub async fn list(tx: &mut SessionTx<'_>) -> Result<String> {
    let (zone, asker) = (&tx.services().settings().timezone, tx.author());
    let (db, session) = tx.db();
    let history = History {
        rows: checkpoints::list(db, session.id).await?,
        goal: goals::newest(db, session.id).await?,
    };
    let turns = history.turns();
    if turns.is_empty() {
        return Ok(Refusal::NothingChanged.to_string());
    }
    let lines = turns[turns.len().saturating_sub(TURNS_LISTED)..].iter().map(|turn| {
        let (time, paths) = (zone.to_datetime(turn.began_at()).strftime("%b %-d %H:%M"), turn.paths());
        let names = match turn.rows.iter().any(|row| row.body.paths.len() == MOST_NAMED) {
            _ if !asker.commands(&turn.rows[0].body.author) => "somebody else's".to_owned(),
            true => format!("{} and many more", paths[..PATHS_LISTED].join(", ")),
            false if paths.is_empty() => "not recorded to its end".to_owned(),
            false => listed(&paths, PATHS_LISTED),
        };
        let remark = match turn.number {
            _ if turn.is_rollback() => ", a rollback",
            ..=0 => ", before the goal",
            _ => "",
        };
        format!("Turn {} ({time}{remark}): {names}", turn.number)
    });
    Ok(format!(
        "These turns changed files:\n{}\n/diff N shows one. /rollback last, /rollback N and /rollback all put the files \
         back as they were before it.",
        lines.collect::<Vec<_>>().join("\n")
    ))
}
