//! `tenax judge eval`: how often the configured judge and reviewer are wrong, on cases whose answers are known.

mod cases;
mod review;
mod score;
mod workspaces;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};
use tenax_agent::{Case, judge};
use tenax_config::Installation;
use tenax_llm::{Meter, Model};

use self::score::Score;
use crate::first_run;

/// The number of failures from the start after which the evaluation stops. So many mean a wrong setting, not
/// a poor judge.
const MAX_INITIAL_FAILURES: usize = 5;

/// What is measured.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Part {
    Judge,
    Reviewer,
    /// The receipt's ⚠ line, which needs no model
    Warnings,
}

pub async fn evaluate(installation: &Installation, only: Option<Part>, with_evidence: bool) -> Result<()> {
    if only == Some(Part::Warnings) {
        println!("{}", review::evaluate(None).await?);
        return Ok(());
    }
    let Installation { home, mut config, variables } = installation.clone();
    // A stand-in's verdicts would be put down to the model that is measured.
    config.fallback_providers.clear();
    let models = first_run::models(&home, &config, &variables).await?;
    if only != Some(Part::Reviewer) {
        println!("{}\n", evaluate_judge(&*models.judge, config.goals.judge_timeout, with_evidence).await?);
    }
    if only != Some(Part::Judge) {
        println!("{}", review::evaluate(Some(&*models.reviewer)).await?);
    }
    Ok(())
}

async fn evaluate_judge(model: &dyn Model, timeout: Duration, with_evidence: bool) -> Result<Score> {
    let cases = cases::all()?;
    let evidence = if with_evidence { "with" } else { "without" };
    println!("{} judges {} model-labelled cases, {evidence} evidence.\n", model.name(), cases.len());

    let (bar, mut score) = (progress_bar(cases.len())?, Score::default());
    // One at a time, so that a local model's queue is not counted against its time-out.
    for (labelled, number) in bar.wrap_iter(cases.iter().zip(1..)) {
        let case = labelled.case();
        let case = Case { evidence: case.evidence.filter(|_| with_evidence), ..case };
        let began = Instant::now();
        let judgement = judge(model, &Meter::default(), &case, timeout).await;
        score.add(labelled, &judgement, began.elapsed());
        ensure!(number < MAX_INITIAL_FAILURES || score.was_ever_reached(), "{}", judgement.verdict.reason);
    }
    bar.finish_and_clear();
    Ok(score)
}

fn progress_bar(cases: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} · {eta} left")?;
    Ok(ProgressBar::new(cases as u64).with_style(style))
}
