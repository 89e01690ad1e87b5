//! The reminders and recurring jobs of every chat, soonest first.

use askama::Template;
use axum::extract::State;
use tenax_core::duration;
use tenax_core::schedule::{Job, Rule};
use tenax_gateway::Gateway;

use super::figures::At;
use super::page::{Numbered, Pager, Rendered, render};
use super::people::name_among;
use crate::extract::Query;

const LISTED: usize = 50;

#[derive(Template)]
#[template(path = "schedules.html")]
struct SchedulesPage {
    rows: Vec<Row>,
    pager: Pager,
}

struct Row {
    job: Job,
    excerpt: String,
    due: Option<At>,
    /// The words that follow its next time or, if it has none, say why.
    timing: String,
    author: String,
}

pub(super) async fn show(State(gateway): State<Gateway>, Query(page): Query<Numbered>) -> Rendered {
    let (mut jobs, people, zone) = (gateway.jobs().await?, gateway.people().await?, gateway.timezone());
    jobs.sort_by_key(|job| (job.due_at.is_none(), job.due_at));
    let number = page.within(jobs.len(), LISTED);
    let pager = Pager { number, has_more: number * LISTED < jobs.len(), rest: String::new() };
    let row = |job: Job| Row {
        excerpt: job.title(),
        due: job.due_at.map(At),
        timing: match &job.rule {
            _ if job.due_at.is_none() => job.timing(&zone),
            Rule::Once => String::new(),
            Rule::Every(interval) => format!(", then every {}", duration::show(*interval)),
            Rule::Cron(pattern) => {
                format!(", then by cron {pattern} in {}", zone.iana_name().unwrap_or("Tenax's zone"))
            }
        },
        author: name_among(&people, &job.author.person),
        job,
    };
    render(SchedulesPage {
        rows: jobs.into_iter().skip((number - 1) * LISTED).take(LISTED).map(row).collect(),
        pager,
    })
}
