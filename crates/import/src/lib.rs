//! Imports a Hermes Agent home into Tenax's, for `tenax import hermes`.
//!
//! The source is only read. Nothing that Tenax has is replaced, and each thing is written in one
//! step, so a run can be repeated or cut short. What does not come over goes into the report,
//! and only a failure of Tenax's own home or database ends the run.
//!
//! It may depend on `config`, `store` and what they depend on, and on `terminal` for the keys of its chats.
//! It must not depend on `gateway`: it writes rows, and runs nothing.

mod chats;
mod database;
#[cfg(feature = "fake")]
pub mod fake;
mod hermes;
mod jobs;
mod memory;
mod people;
mod report;
mod sessions;
mod settings;
mod skills;
mod target;
mod values;

use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use tenax_config::Installation;

use self::chats::Chats;
use self::database::Database;
use self::hermes::Hermes;
use self::report::{Kind, Report};
use self::target::Target;

/// The steps of the progress bar that are not sessions.
const OTHER_STEPS: u64 = 5;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Hermes's home. It defaults to `$HERMES_HOME`, or else `~/.hermes`.
    pub from: Option<PathBuf>,
    /// Whether to report what would happen, and change nothing.
    pub dry_run: bool,
    /// Whether the report names every skipped session.
    pub verbose: bool,
}

/// Imports a Hermes home into `installation`, and returns the report, which is safe to print on a terminal.
pub async fn import_hermes(installation: Installation, options: Options, bar: ProgressBar) -> Result<String> {
    let Options { from, dry_run, verbose } = options;
    let hermes = Hermes::find(from)?;
    hermes.ensure_apart_from(&installation.home)?;
    let mut target = Target::open(installation, dry_run).await.context("nothing was imported")?;
    let mut report = Report::new(dry_run, verbose);
    let ended = import(&hermes, &mut target, &mut report, bar).await;
    target.store.close().await;
    ended.context("the import stopped part-way, and goes on from there when it is run again")?;
    Ok(tenax_terminal::printable(&report.to_string()).to_string())
}

async fn import(hermes: &Hermes, target: &mut Target, report: &mut Report, bar: ProgressBar) -> Result<()> {
    bar.set_length(OTHER_STEPS);
    let step = |name: &'static str| {
        bar.inc(1);
        bar.set_message(name);
    };

    bar.set_message("reading");
    let opened = Database::open(&hermes.path(database::FILE));
    let mut database = report.or_skip(Kind::Files, database::FILE, opened).flatten();
    let records = database.as_ref().map_or(&[][..], |database| &database.index.sessions);
    bar.inc_length(records.len() as u64);

    step("settings");
    let audience = settings::import(hermes, target, report)?;
    let chats = Chats::new(records.iter().map(|record| &record.origin), &target.installation.variables);
    let paired = people::import(hermes, &chats, target, report).await?;
    step("sessions");
    if let Some(database) = &mut database {
        sessions::import(database, &chats, target, report, &bar).await?;
    }
    step("memory");
    memory::import(hermes, &people::owners(&paired, &audience, &chats), target, report).await?;
    step("skills");
    skills::import(hermes, target, report);
    step("schedules");
    jobs::import(hermes, &chats, &audience, target, report).await?;
    hermes.report_unhandled(report);
    Ok(())
}
