//! `tenax import`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tenax_config::Installation;
use tenax_import::{Options, import_hermes};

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
    let style = ProgressStyle::with_template("{msg:10} {wide_bar} {percent}%")?;
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    println!("{}", import_hermes(installation, Options { from, dry_run, verbose }, bar).await?);
    Ok(())
}
