//! `tenax import hermes`: brings a Hermes Agent home over to Tenax's.
//!
//! The source is only read. Nothing that Tenax has is replaced, and each thing is written in one
//! step, so a run can be repeated or cut short. What does not come over goes into the [`Report`],
//! and only a failure of Tenax's own home or database ends the run.

mod chats;
mod database;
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
use clap::Subcommand;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::chats::Chats;
use self::database::Database;
use self::hermes::Hermes;
use self::report::{Kind, Report};
use self::target::Target;
use crate::installation::Installation;

/// The steps of the progress bar that are not sessions.
const OTHER_STEPS: u64 = 5;

#[derive(Subcommand)]
pub enum Source {
    /// Hermes Agent's settings, keys, people, sessions, goals, memory, skills and schedules
    Hermes {
        /// Hermes's home [default: $HERMES_HOME, or else ~/.hermes]
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
        /// Say what would happen, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Name every skipped session, where there are many
        #[arg(long)]
        verbose: bool,
    },
}

pub async fn run(installation: Installation, source: Source) -> Result<()> {
    let Source::Hermes { from, dry_run, verbose } = source;
    let hermes = Hermes::find(from)?;
    hermes.ensure_apart_from(&installation.home)?;
    let mut target = Target::open(installation, dry_run).await.context("nothing was imported")?;
    let mut report = Report::new(dry_run, verbose);
    let ended = import(&hermes, &mut target, &mut report).await;
    target.store.close().await;
    ended.context("the import stopped part-way, and goes on from there when it is run again")?;
    println!("{}", tenax_terminal::printable(&report.to_string()));
    Ok(())
}

async fn import(hermes: &Hermes, target: &mut Target, report: &mut Report) -> Result<()> {
    let style = ProgressStyle::with_template("{msg:10} {wide_bar} {percent}%")?;
    let bar = ProgressBar::new(OTHER_STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
    let step = |name: &'static str| {
        bar.inc(1);
        bar.set_message(name);
    };

    bar.set_message("reading");
    let opened = Database::open(&hermes.path(database::FILE)).await;
    let mut database = report.or_skip(Kind::Files, database::FILE, opened).flatten();
    let records = database.as_ref().map_or(&[][..], |database| &database.index.sessions);
    bar.inc_length(records.len() as u64);

    step("settings");
    let circle = settings::import(hermes, target, report)?;
    let chats = Chats::new(records.iter().map(|record| &record.origin), &target.installation.variables);
    let paired = people::import(hermes, &chats, target, report).await?;
    step("sessions");
    if let Some(database) = &mut database {
        sessions::import(database, &chats, target, report, &bar).await?;
    }
    step("memory");
    memory::import(hermes, &people::owners(&paired, &circle, &chats), target, report).await?;
    step("skills");
    skills::import(hermes, target, report);
    step("schedules");
    jobs::import(hermes, &chats, &circle, target, report).await?;
    hermes.list_the_rest(report);
    Ok(())
}
