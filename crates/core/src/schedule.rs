//! Reminders and recurring jobs, and when they are due.

use std::fmt;
use std::time::Duration;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::author::Author;
use crate::command::Brief;
use crate::duration;
use crate::ids::{ChatKey, JobId};
use crate::text::headline;

/// The most jobs in one chat.
pub const MOST_JOBS: usize = 100;
/// The most bytes in one job's text.
pub const LONGEST_TEXT: usize = 10_000;

/// The reply with which a job sends nothing.
pub const SILENT: &str = "[SILENT]";

const SHORTEST_INTERVAL: Duration = Duration::from_secs(60);
pub const FORMS: &str = "`in 20m`, `18:30`, `tomorrow 09:00`, `friday 09:00`, `2031-01-31 09:00`, `every 2h`, or cron such as `0 9 * * 1-5`";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub chat: ChatKey,
    pub author: Author,
    pub task: Task,
    pub text: String,
    pub rule: Rule,
    /// The time of its next run. It is `None` while its chat can't be reached, or its author has lost their rights.
    pub due_at: Option<Timestamp>,
    /// The checks in its text, if it is a goal, have had whatever approval they need.
    pub is_approved: bool,
    pub gate: Option<Gate>,
}

/// A command that is run whenever its job is due. The job does nothing unless it fails, or its output has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    pub command: String,
    /// The name of the folder in which it runs.
    pub folder: String,
    pub last_run: GateRun,
}

/// The result of one run of a gate's command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateRun {
    pub passed: bool,
    /// The way in which it ended, such as `exit status 1`.
    pub ending: String,
    /// The end of its stdout and stderr.
    pub output: String,
    /// A hash of the whole output.
    pub hash: String,
}

impl Gate {
    /// Returns whether `run` is a reason for the job to act.
    pub fn opens_for(&self, run: &GateRun) -> bool {
        !run.passed || run.hash != self.last_run.hash
    }
}

impl GateRun {
    /// Returns the failed run of a command that could not be started.
    pub fn impossible(cause: impl fmt::Display) -> Self {
        let ending = format!("it could not be run: {cause}");
        Self { passed: false, ending, output: String::new(), hash: String::new() }
    }
}

/// Returns whether a job's `reply` asks that nothing be sent. One that says anything more is sent.
pub fn is_silent(reply: &str) -> bool {
    reply.trim_matches(|c: char| c.is_whitespace() || "`*_\".".contains(c)).eq_ignore_ascii_case(SILENT)
}

/// What becomes of a job's text when it is due.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// It is shown, and no model is called.
    #[default]
    Reminder,
    Message,
    Goal,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Once,
    Every(Duration),
    /// By the wall clock: a time that a change of the clocks skips or repeats is met once.
    Cron(String),
}

impl Rule {
    /// Returns the rule that `when` spells, and its first time.
    pub fn read(when: &str, now: Timestamp, zone: &TimeZone) -> Result<(Self, Timestamp), String> {
        let when = headline(when, 200).to_lowercase();
        let length = |text: &str| duration::parse(text).ok();
        let (rule, first) = match when.split_once(' ') {
            Some(("every", interval)) if let Some(interval) = length(interval) => {
                if interval < SHORTEST_INTERVAL {
                    return Err("A job can run once a minute at most.".into());
                }
                (Self::Every(interval), Some(now + interval))
            }
            _ if let Some(wait) = length(when.trim_start_matches("in ")).filter(|_| !when.contains(':')) => {
                (Self::Once, Some(now + wait))
            }
            _ if let Some(cron) = cron(&when) => (Self::Cron(when.clone()), next_match(&cron, now, zone)),
            _ => (Self::Once, moment(&when, now, zone)),
        };
        match first {
            Some(first) if first > now => Ok((rule, first)),
            Some(first) => Err(format!("{} has passed.", show(first, zone))),
            None => Err(format!("`{when}` names no time. Write it like {FORMS}.")),
        }
    }

    /// Returns the first time after `now`, so that all runs that were missed since `due_at` count as one.
    pub fn next(&self, due_at: Timestamp, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        match self {
            Self::Once => None,
            Self::Every(interval) => {
                let late = now
                    .duration_since(due_at)
                    .as_millis()
                    .unsigned_abs()
                    .checked_rem(interval.as_millis())?;
                Some(now + (*interval - Duration::from_millis(late.try_into().ok()?)))
            }
            Self::Cron(pattern) => next_match(&cron(pattern)?, now, zone),
        }
    }
}

fn cron(pattern: &str) -> Option<Cron> {
    let parser =
        CronParser::builder().seconds(Seconds::Disallowed).fixed_time_rule(FixedTimeRule::NoWildcard);
    parser.build().parse(pattern).ok()
}

fn next_match(cron: &Cron, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let whole_second = Timestamp::from_second(now.as_second()).ok()?;
    Some(cron.find_next_occurrence(&whole_second.to_zoned_datetime(zone.clone()), false).ok()?.timestamp())
}

/// Reads a time of day, alone or after a day. Where several days fit, it takes the first that is yet to come.
fn moment(when: &str, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    if let Ok(exact) = when.parse() {
        return Some(exact);
    }
    let resolve = |time: DateTime| zone.to_timestamp(time).ok();
    if let Ok(time) = when.parse::<DateTime>() {
        return resolve(time).filter(|_| when.contains(':'));
    }
    let words: Vec<_> = when.split(' ').filter(|word| !["at", "on"].contains(word)).collect();
    let (day, time) = match words[..] {
        [time] => ("", time),
        [day, time] => (day, time),
        _ => return None,
    };
    let (time, today) = (Time::strptime("%H:%M", time).ok()?, zone.to_datetime(now).date());
    let on = |date: Date| resolve(date.to_datetime(time));
    match day {
        "today" => on(today),
        "tomorrow" => on(today.tomorrow().ok()?),
        _ if let Ok(date) = day.parse() => on(date),
        _ => {
            let week = std::iter::successors(Some(today), |date| date.tomorrow().ok()).take(8);
            let fits = |date: &Date| date.strftime("%A").to_string().to_lowercase().starts_with(day);
            week.filter(fits).filter_map(on).find(|time| *time > now)
        }
    }
}

/// Writes a time as in `Fri 2031-01-31 09:00 CET`.
pub fn show(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone()).strftime("%a %Y-%m-%d %H:%M %Z").to_string()
}

impl Job {
    /// Returns the job's text on one line. Of a goal it leaves out the labels, such as `check:`.
    pub fn title(&self) -> String {
        let brief = if self.task == Task::Goal { Brief::read(&self.text).ok() } else { None };
        headline(brief.as_ref().map_or(&self.text, |brief| &brief.text), 200)
    }

    /// Says when the job runs, as in `Fri 2031-01-31 09:00 CET, then every 2h`.
    pub fn timing(&self, zone: &TimeZone) -> String {
        let Some(due_at) = self.due_at else {
            return "stopped, since its chat could not be reached or its author lost their rights".into();
        };
        let next = show(due_at, zone);
        match &self.rule {
            Rule::Once => next,
            Rule::Every(interval) => format!("{next}, then every {}", duration::show(*interval)),
            Rule::Cron(pattern) => format!("{next}, then by cron {pattern}"),
        }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reminder => "Reminder",
            Self::Message => "Job",
            Self::Goal => "Goal",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn berlin() -> TimeZone {
        TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap()
    }

    fn first_times(when: &str, now: &str, count: usize) -> Vec<String> {
        let (rule, first) = Rule::read(when, now.parse().unwrap(), &berlin()).unwrap();
        let times = std::iter::successors(Some(first), |&due| rule.next(due, due, &berlin()));
        times.take(count).map(|time| show(time, &berlin())).collect()
    }

    #[test]
    fn a_single_time_is_read_as_it_is_said() {
        for (when, time) in [
            ("in 90m", "Fri 2031-01-31 13:30 CET"),
            ("2 hours", "Fri 2031-01-31 14:00 CET"),
            ("18:30", "Fri 2031-01-31 18:30 CET"),
            ("9:00", "Sat 2031-02-01 09:00 CET"),
            ("Tomorrow at 18:00", "Sat 2031-02-01 18:00 CET"),
            ("fri 09:00", "Fri 2031-02-07 09:00 CET"),
            ("2031-07-01 09:00", "Tue 2031-07-01 09:00 CEST"),
            ("2031-07-01T09:00Z", "Tue 2031-07-01 11:00 CEST"),
        ] {
            assert_eq!(first_times(when, "2031-01-31T11:00Z", 2), [time], "{when}");
        }
    }

    #[test]
    fn what_is_past_too_often_or_no_time_is_refused() {
        for (when, cause) in [
            ("today 09:00", "has passed"),
            ("every 5s", "once a minute"),
            ("* * * * * *", "names no time"),
            ("0 0 31 2 *", "names no time"),
            ("2031-07-01", "names no time"),
            ("someday 09:00", "names no time"),
            ("", "names no time"),
        ] {
            let refusal = Rule::read(when, "2031-01-31T11:00Z".parse().unwrap(), &berlin()).unwrap_err();
            assert!(refusal.contains(cause), "{when}: {refusal}");
        }
    }

    #[test]
    fn a_daily_job_runs_once_on_the_days_when_the_clocks_change() {
        let spring = ["Sat 2031-03-29 02:30 CET", "Sun 2031-03-30 03:00 CEST", "Mon 2031-03-31 02:30 CEST"];
        assert_eq!(first_times("30 2 * * *", "2031-03-28T12:00Z", 3), spring);
        let autumn = ["Sun 2031-10-26 02:30 CEST", "Sun 2031-10-26 14:30 CET", "Mon 2031-10-27 02:30 CET"];
        assert_eq!(first_times("30 2,14 * * *", "2031-10-25T20:00Z", 3), autumn);
    }

    #[test]
    fn an_interval_keeps_its_beat_after_downtime() {
        let [due_at, now, next] =
            ["10:00", "17:15", "18:00"].map(|it| format!("2031-01-31T{it}Z").parse().unwrap());
        assert_eq!(Rule::Every(Duration::from_secs(7200)).next(due_at, now, &berlin()), Some(next));
    }
}
