//! Scoring the judge's verdicts against the cases' labels.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use tenax_agent::Judgement;
use tenax_core::budget::Spending;
use tenax_core::goal::Finding;

use super::cases::LabelledCase;

#[derive(Default)]
pub struct Score {
    right_by_kind: BTreeMap<String, Rate>,
    false_done: Rate,
    false_continue: Rate,
    false_blocked: Rate,
    no_verdict: Rate,
    spent: Spending,
}

#[derive(Default)]
pub struct Rate {
    hits: u32,
    of: u32,
}

impl Score {
    pub fn add(
        &mut self,
        LabelledCase { kind, label, .. }: &LabelledCase,
        judgement: &Judgement,
        took: Duration,
    ) {
        let said = judgement.verdict.finding;
        self.right_by_kind.entry(kind.clone()).or_default().add(said == *label && !judgement.failed);
        for (finding, wrongly_said) in [
            (Finding::Done, &mut self.false_done),
            (Finding::Continue, &mut self.false_continue),
            (Finding::Blocked, &mut self.false_blocked),
        ] {
            if *label != finding {
                wrongly_said.add(said == finding);
            }
        }
        self.no_verdict.add(judgement.failed);
        self.spent.add(Spending { time: took, ..judgement.usage.map(Spending::of_call).unwrap_or_default() });
    }

    pub fn was_ever_reached(&self) -> bool {
        self.spent.tokens > 0
    }
}

impl Display for Score {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "False done      {}  \"achieved\", and it was not", self.false_done)?;
        writeln!(f, "False continue  {}  it went on, and should have stopped", self.false_continue)?;
        writeln!(f, "False blocked   {}  \"blocked\", and it was not", self.false_blocked)?;
        writeln!(f, "No verdict      {}  an error or no JSON, which counts as continue", self.no_verdict)?;
        writeln!(f, "\nRight, by kind of case:")?;
        self.right_by_kind.iter().try_for_each(|(kind, right)| writeln!(f, "  {kind:<26}{right}"))?;
        write!(f, "\nUsed: {}", self.spent.bill())
    }
}

impl Rate {
    pub fn is_empty(&self) -> bool {
        self.of == 0
    }

    pub fn add(&mut self, hit: bool) {
        self.hits += u32::from(hit);
        self.of += 1;
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * f64::from(self.hits) / f64::from(self.of.max(1));
        write!(f, "{:>2} of {:>2} ({percent:>3.0}%)", self.hits, self.of)
    }
}
