//! The result of one check, shown as one line.

use std::fmt;

use tenax_core::text::headline;
use tenax_terminal::printable;

const LONGEST_TEXT: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grade {
    Ok,
    /// Tenax works, but less well or less safely than it could.
    Warning,
    Fault,
}

pub struct Finding {
    pub grade: Grade,
    subject: String,
    /// The result in words. For a warning or a fault it gives the cause and the cure.
    text: String,
}

impl Finding {
    pub fn ok(subject: &str, text: impl Into<String>) -> Self {
        Self { grade: Grade::Ok, subject: subject.to_owned(), text: text.into() }
    }

    pub fn warning(subject: &str, text: impl Into<String>) -> Self {
        Self { grade: Grade::Warning, ..Self::ok(subject, text) }
    }

    pub fn fault(subject: &str, text: impl Into<String>) -> Self {
        Self { grade: Grade::Fault, ..Self::ok(subject, text) }
    }

    pub fn of(subject: &str, outcome: Result<String, String>) -> Self {
        outcome.map_or_else(|text| Self::fault(subject, text), |text| Self::ok(subject, text))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grade = match self.grade {
            Grade::Ok => "ok",
            Grade::Warning => "warn",
            Grade::Fault => "FAULT",
        };
        // Much of the text comes from servers, models and programs.
        write!(f, "{grade:5}  {:13}  {}", self.subject, printable(&headline(&self.text, LONGEST_TEXT)))
    }
}
