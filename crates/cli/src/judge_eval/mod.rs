//! `tenax judge eval`: how often the configured judge is wrong, on cases whose answers are known.

mod cases;
mod score;

use std::time::Instant;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use tenax_agent::{Case, judge};
use tenax_config::Installation;
use tenax_llm::Meter;

use self::score::Score;
use crate::first_run;

/// The number of failures from the start after which the evaluation stops. So many mean a wrong setting, not
/// a poor judge.
const MAX_INITIAL_FAILURES: usize = 5;

pub async fn evaluate(installation: &Installation, with_evidence: bool) -> Result<()> {
    let Installation { home, mut config, variables } = installation.clone();
    // A stand-in's verdicts would be put down to the judge.
    config.fallback_providers.clear();
    let model = first_run::models(&home, &config, &variables).await?.judge;
    let cases = cases::all()?;
    let evidence = if with_evidence { "with" } else { "without" };
    println!("{} judges {} model-labelled cases, {evidence} evidence.\n", model.name(), cases.len());

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} · {eta} left")?;
    let (bar, mut score) = (ProgressBar::new(cases.len() as u64).with_style(style), Score::default());
    // One at a time, so that a local model's queue is not counted against its time-out.
    for (labelled, number) in bar.wrap_iter(cases.iter().zip(1..)) {
        let case = labelled.case();
        let case = Case { evidence: case.evidence.filter(|_| with_evidence), ..case };
        let began = Instant::now();
        let judgement = judge(&*model, &Meter::default(), &case, config.goals.judge_timeout).await;
        score.add(labelled, &judgement, began.elapsed());
        ensure!(number < MAX_INITIAL_FAILURES || score.was_ever_reached(), "{}", judgement.verdict.reason);
    }
    bar.finish_and_clear();
    println!("{score}");
    Ok(())
}
