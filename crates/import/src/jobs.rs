//! Hermes's cron jobs. Each becomes a scheduled message in the chat that it delivered to.

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use tenax_core::ids::{ChatKey, JobId};
use tenax_core::schedule::{Job, LONGEST_TEXT, MOST_JOBS, Rule, Task};
use tenax_store::jobs;

use crate::chats::{Chats, Origin};
use crate::hermes::Hermes;
use crate::report::{Kind, Report};
use crate::settings::Audience;
use crate::target::{Target, checksum};
use crate::values::{is_off, items, text};

const FILE: &str = "cron/jobs.json";
/// The settings that a job can override in Hermes, and is imported without.
const JOB_OVERRIDES: [&str; 4] = ["model", "provider", "base_url", "enabled_toolsets"];

pub async fn import(
    hermes: &Hermes,
    chats: &Chats,
    audience: &Audience,
    target: &mut Target,
    report: &mut Report,
) -> Result<()> {
    let file = report.or_skip(Kind::Files, FILE, hermes.read_json(FILE)).unwrap_or_default();
    let zone = target.installation.config.effective_timezone();
    let mut taken: Vec<_> = jobs::all(&target.store).await?.into_iter().map(|job| job.chat).collect();
    for (job, number) in items(file.get("jobs").unwrap_or(&file)).iter().zip(1..) {
        let name = text(&job["name"]).unwrap_or_else(|| format!("job {number}"));
        let identity = text(&job["id"]).unwrap_or_else(|| format!("{name} {}", job["prompt"]));
        let thing = format!("job {}", checksum(&identity));
        if target.imported(&thing).is_some() {
            report.count_existing(Kind::Schedules);
            continue;
        }
        let deliveries = deliveries(job);
        let first = deliveries.first().map_or("origin", String::as_str);
        let read = prompt(job).and_then(|text| {
            let (timing, chat) = (timing(job, Timestamp::now(), &zone)?, chat(job, first, chats, audience)?);
            ensure!(
                taken.iter().filter(|it| **it == chat).count() < MOST_JOBS,
                "its chat has {MOST_JOBS} jobs"
            );
            Ok((text, timing, chat))
        });
        let Some((text, (rule, due_at), chat)) = report.or_skip(Kind::Schedules, &name, read) else {
            continue;
        };

        taken.push(chat.clone());
        let author = chats.author_in(&chat);
        let saved = target.write(thing, "scheduled", move |tx| {
            let id = JobId(tx.next_id());
            let job = Job {
                id,
                chat,
                author,
                task: Task::Message,
                text,
                rule,
                due_at: Some(due_at),
                is_approved: false,
                gate: None,
            };
            Box::pin(async move { jobs::save(tx, &job).await })
        });
        saved.await?;
        report.count_new(Kind::Schedules, 1);
        for key in JOB_OVERRIDES.into_iter().filter(|key| !items(&job[key]).is_empty()) {
            report.skip(
                Kind::Schedules,
                format!("the {key} of {name}"),
                "a job has its chat's model and tools",
            );
        }
        if first == "all" || deliveries.len() > 1 {
            report.skip(Kind::Schedules, format!("the other chats of {name}"), "a job belongs to one chat");
        }
    }
    Ok(())
}

fn prompt(job: &Value) -> Result<String> {
    ensure!(job["state"] != "completed", "it is over");
    ensure!(!is_off(&job["enabled"]) && job["state"] != "paused", "it is switched off");
    ensure!(
        text(&job["script"]).is_none(),
        "its script needs Hermes's surroundings; ask the agent to schedule it again, with the script as its gate"
    );
    ensure!(items(&job["context_from"]).is_empty(), "Tenax's jobs are not given the output of others");
    let skills = items(job.get("skills").unwrap_or(&job["skill"])).iter().filter_map(text);
    let mut lines: Vec<_> = skills.map(|skill| format!("Use the skill {skill}.")).collect();
    lines.extend(text(&job["prompt"]));
    ensure!(!lines.is_empty(), "it has no prompt");
    lines.extend(text(&job["workdir"]).map(|folder| format!("Work in {folder}.")));
    let prompt = lines.join("\n");
    ensure!(prompt.len() <= LONGEST_TEXT, "its prompt is over {LONGEST_TEXT} bytes");
    Ok(prompt)
}

/// Returns a job's rule and its next time after `now`. Runs that Hermes missed are not made up for.
fn timing(job: &Value, now: Timestamp, zone: &TimeZone) -> Result<(Rule, Timestamp)> {
    let schedule = &job["schedule"];
    let when = match schedule["kind"].as_str() {
        Some("cron") => text(&schedule["expr"]),
        Some("interval") => text(&schedule["minutes"]).map(|minutes| format!("every {minutes}m")),
        Some("once") => text(&schedule["run_at"]),
        _ => None,
    };
    let (rule, first) =
        Rule::read(&when.context("it has no schedule")?, now, zone).map_err(|it| anyhow!(it))?;
    let is_limited = job["repeat"]["times"].as_i64().is_some_and(|times| times > 0);
    let planned = text(&job["next_run_at"]).and_then(|time| time.parse::<Timestamp>().ok());
    let due_at = match (&rule, planned) {
        (Rule::Every(_) | Rule::Cron(_), _) if is_limited => {
            bail!("Tenax's jobs don't stop after a number of runs")
        }
        (Rule::Every(_), Some(planned)) if planned > now => planned,
        (Rule::Every(_), Some(missed)) => rule.next(missed, now, zone).unwrap_or(first),
        _ => first,
    };
    Ok((rule, due_at))
}

/// Returns a job's destinations. Each is `origin`, `local`, `all`, a platform for its home channel, or
/// `platform:address`.
fn deliveries(job: &Value) -> Vec<String> {
    let lists: Vec<_> = items(&job["deliver"]).iter().filter_map(text).collect();
    lists.iter().flat_map(|list| list.split(',')).map(|delivery| delivery.trim().to_owned()).collect()
}

fn chat(job: &Value, delivery: &str, chats: &Chats, audience: &Audience) -> Result<ChatKey> {
    if let Some((platform, address)) = delivery.split_once(':') {
        return chats.key(&Origin::at(platform, address));
    }
    let own = Origin::read(&job["origin"]);
    let mut candidates = own.iter().chain(&audience.homes);
    match delivery.to_lowercase().as_str() {
        "local" => Ok(tenax_terminal::chat_in_workspace()),
        "origin" | "all" => {
            candidates.next().map_or_else(|| Ok(tenax_terminal::chat_in_workspace()), |it| chats.key(it))
        }
        platform => {
            let origin = candidates.find(|origin| origin.platform == platform);
            chats.key(origin.with_context(|| format!("it goes to {platform}, which has no home channel"))?)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_job_keeps_its_beat_and_is_never_due_at_once() {
        let now = "2031-01-31T12:00Z".parse().unwrap();
        let due = |schedule: Value, planned: &str| {
            let job = json!({"schedule": schedule, "next_run_at": planned});
            timing(&job, now, &TimeZone::UTC).map(|(_, due_at)| due_at.to_string()).ok()
        };
        let hourly = json!({"kind": "interval", "minutes": 60});
        for (schedule, planned, expected) in [
            (hourly.clone(), "2031-01-31T13:20:00+01:00", Some("2031-01-31T12:20:00Z")),
            (hourly, "2031-01-02T08:45:00+00:00", Some("2031-01-31T12:45:00Z")),
            (
                json!({"kind": "cron", "expr": "0 9 * * *"}),
                "2031-01-02T09:00:00+00:00",
                Some("2031-02-01T09:00:00Z"),
            ),
            (
                json!({"kind": "once", "run_at": "2031-02-03T10:00:00.5+02:00"}),
                "",
                Some("2031-02-03T08:00:00.5Z"),
            ),
            (json!({"kind": "once", "run_at": "2031-01-30T10:00:00+00:00"}), "", None),
        ] {
            assert_eq!(due(schedule.clone(), planned).as_deref(), expected, "{schedule}");
        }
    }
}
