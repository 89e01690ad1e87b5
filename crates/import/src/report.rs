//! The report of an import: what was imported, what was there already, and what was skipped and why.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use tenax_core::text::{grouped, headline};

/// The number of skipped sessions or messages that are named for each reason, unless the report is verbose.
const EXAMPLES: usize = 5;
const NAME_CHARS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Kind {
    Settings,
    Variables,
    People,
    Sessions,
    Messages,
    Goals,
    Memories,
    Skills,
    Schedules,
    Files,
}

#[derive(Default)]
pub struct Report {
    is_dry_run: bool,
    is_verbose: bool,
    new: BTreeMap<Kind, u64>,
    known: BTreeMap<Kind, u64>,
    /// The names of the skipped items, by their kind and the reason.
    skipped: BTreeMap<(Kind, String), Vec<String>>,
    advice: Vec<String>,
}

impl Report {
    pub fn new(is_dry_run: bool, is_verbose: bool) -> Self {
        Self { is_dry_run, is_verbose, ..Self::default() }
    }

    pub fn count_new(&mut self, kind: Kind, count: usize) {
        *self.new.entry(kind).or_default() += count as u64;
    }

    /// Counts an item that Tenax already has, or was given by an earlier run.
    pub fn count_existing(&mut self, kind: Kind) {
        *self.known.entry(kind).or_default() += 1;
    }

    /// Records a skipped item. Neither `name` nor `reason` may hold a secret.
    pub fn skip(&mut self, kind: Kind, name: impl Display, reason: impl Display) {
        let names = self.skipped.entry((kind, format!("{reason:#}"))).or_default();
        names.push(headline(&name.to_string(), NAME_CHARS));
    }

    pub fn or_skip<T>(
        &mut self,
        kind: Kind,
        name: impl Display,
        tried: Result<T, impl Display>,
    ) -> Option<T> {
        tried.inspect_err(|reason| self.skip(kind, name, reason)).ok()
    }

    /// Records something that is left for the user to do.
    pub fn advise(&mut self, advice: impl Display) {
        let advice = advice.to_string();
        if !self.advice.contains(&advice) {
            self.advice.push(advice);
        }
    }

    fn write_skipped(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for ((kind, reason), names) in &self.skipped {
            let is_bulk = matches!(kind, Kind::Sessions | Kind::Messages) && !self.is_verbose;
            let shown = if is_bulk { names.len().min(EXAMPLES) } else { names.len() };
            write!(f, "  {kind:?}: {reason}\n      {}", names[..shown].join(", "))?;
            match names.len() - shown {
                0 => writeln!(f)?,
                more => writeln!(f, " and {} more, which --verbose names", grouped(more as u64))?,
            }
        }
        Ok(())
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (done, skipped) = match self.is_dry_run {
            true => ("Would import", "Would skip"),
            false => ("Imported", "Skipped"),
        };
        for (title, counts) in [(done, &self.new), ("Already in Tenax", &self.known)] {
            let mut counts = counts.iter().filter(|(_, count)| **count > 0).peekable();
            match counts.peek() {
                Some(_) => writeln!(f, "{title}:")?,
                None if title == done => writeln!(f, "{title}: nothing")?,
                None => continue,
            }
            for (kind, count) in counts {
                writeln!(f, "  {:10}{:>9}", format!("{kind:?}"), grouped(*count))?;
            }
            writeln!(f)?;
        }
        if !self.skipped.is_empty() {
            writeln!(f, "{skipped}:")?;
            self.write_skipped(f)?;
            writeln!(f)?;
        }
        self.advice.iter().try_for_each(|advice| writeln!(f, "{advice}"))?;
        f.write_str(match self.is_dry_run {
            true => "This was a dry run, so nothing has changed.",
            false => "Stop Hermes, since two programs can't share a bot, and then run `tenax serve`.",
        })
    }
}
