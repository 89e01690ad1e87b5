//! The arguments of `tenax goal`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use tenax_http::api::Session;

#[derive(Args)]
pub struct GoalArguments {
    /// Work in this folder within the current one, and only read the rest
    #[arg(long)]
    folder: Option<String>,
    /// These files must end as they began. It can be given several times
    #[arg(long, value_name = "GLOB")]
    protect: Vec<String>,
    /// Write the goal as it ends, with its receipt, to this file as JSON
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    /// What to achieve. Later lines may begin with `check:`, `budget:`, `folder:` or `protect:`
    #[arg(required = true, trailing_var_arg = true)]
    text: Vec<String>,
}

impl GoalArguments {
    /// Writes the goal as it would be typed in a chat.
    pub fn brief(&self) -> String {
        let folder = self.folder.iter().map(|folder| format!("\nfolder: `{folder}`"));
        let protected = self.protect.iter().map(|glob| format!("\nprotect: `{glob}`"));
        [self.text.join(" ")].into_iter().chain(folder).chain(protected).collect()
    }

    /// Writes the session's goal to the file that `--receipt` names, if it names one.
    pub async fn write_receipt(&self, session: impl AsyncFnOnce() -> Result<Session>) -> Result<()> {
        let Some(file) = &self.receipt else { return Ok(()) };
        let json = serde_json::to_string_pretty(&session().await?.goal)? + "\n";
        std::fs::write(file, json)
            .with_context(|| format!("the receipt can't be written to {}", file.display()))
    }
}
