//! Statements that go to SQLite together.
//!
//! Its driver runs them on a thread of its own, and the trip there and back takes longer than most
//! statements do. So one whose outcome nobody waits for travels with the next.

use sqlx::{AssertSqlSafe, SqlSafeStr, SqlStr};

use crate::database::Value;

/// The most statements in a batch. Each sequence is prepared and cached by itself, so there must not be many of them.
const LONGEST: usize = 8;

#[derive(Default)]
pub(crate) struct Batch(Vec<(SqlStr, Vec<Value>)>);

impl Batch {
    pub fn is_full(&self) -> bool {
        self.0.len() >= LONGEST
    }

    pub fn push(&mut self, sql: SqlStr, values: Vec<Value>) {
        self.0.push((sql, values));
    }

    pub fn pop(&mut self) -> Option<(SqlStr, Vec<Value>)> {
        self.0.pop()
    }

    /// Takes all its statements, followed by this one, as one text with one list of values.
    pub fn end_with(&mut self, sql: SqlStr, values: Vec<Value>) -> (SqlStr, Vec<Value>) {
        if self.0.is_empty() {
            return (sql, values);
        }
        let (mut text, mut all_values) = (String::new(), Vec::new());
        for (sql, values) in self.0.drain(..).chain([(sql, values)]) {
            append_renumbered(&mut text, sql.as_str(), all_values.len());
            all_values.extend(values);
        }
        (AssertSqlSafe(text).into_sql_str(), all_values)
    }
}

/// Appends `sql` with its placeholders renumbered. The store's own SQL has a `$` only in a placeholder.
fn append_renumbered(text: &mut String, sql: &str, earlier_values: usize) {
    let mut parts = sql.split('$');
    text.extend(parts.next());
    for part in parts {
        let rest = part.trim_start_matches(|it: char| it.is_ascii_digit());
        let number = part[..part.len() - rest.len()].parse().unwrap_or(0);
        text.extend(["$", &(earlier_values + number).to_string(), rest]);
    }
    text.push(';');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_statement_keeps_its_own_values() {
        let values = |count| (0..count).map(|number| Value::Number(Some(number))).collect();
        let mut batch = Batch::default();
        batch.push("A $2, $1, $9".into_sql_str(), values(9));
        batch.push("B".into_sql_str(), values(0));
        let (sql, values) = batch.end_with("C $1 $10, ($1)".into_sql_str(), values(10));
        assert_eq!((sql.as_str(), values.len()), ("A $2, $1, $9;B;C $10 $19, ($10);", 19));
        assert!(batch.pop().is_none());
    }
}
