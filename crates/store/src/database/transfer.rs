//! Copying every row from one database into another, of either kind.
//!
//! The tables and columns are read off an empty SQLite database of the same version, so this needs
//! no change when the schema does, and serves for the copy before a migration too.

use std::path::Path;

use futures::TryStreamExt;
use sqlx::{AssertSqlSafe, SqlSafeStr};

use super::schema::{LEDGER, SCHEMA, tables};
use super::sqlite::Access;
use super::{COMMIT, Connection, Row, Value, sqlite};
use crate::Result;
use crate::query::{execute, fetch};

/// One statement takes this many rows, or fewer if they are large.
const ROWS_AT_ONCE: usize = 50;
const BYTES_AT_ONCE: usize = 4 << 20;

pub(super) struct Layout(Vec<Table>);

struct Table {
    name: String,
    /// Each one's name and declared type.
    columns: Vec<(String, String)>,
}

impl Layout {
    /// Reads the layout of a format's version. Its tables come after those that they refer to.
    pub async fn of(version: i64) -> Result<Self> {
        let mut model = sqlite::connect(Path::new(":memory:"), Access::Write).await?;
        SCHEMA.migrate(&mut model, version).await?;
        let mut layout = Vec::new();
        for name in tables(&mut model).await?.into_iter().filter(|name| name != LEDGER) {
            let columns = fetch!(model, "SELECT name, type FROM pragma_table_info($1)", name.as_str());
            layout.push(Table { name, columns });
        }
        Ok(Self(layout))
    }

    /// Counts the rows, except those that a daemon leaves by merely starting.
    pub async fn count_rows(&self, connection: &mut Connection) -> Result<u64> {
        let mut total = 0;
        for Table { name, .. } in
            self.0.iter().filter(|table| !["cursors", "pruning"].contains(&table.name.as_str()))
        {
            let counts: Vec<(i64,)> =
                fetch!(connection, AssertSqlSafe(format!("SELECT COUNT(*) FROM {name}")));
            total += counts.iter().map(|(count,)| count.unsigned_abs()).sum::<u64>();
        }
        Ok(total)
    }

    /// Leaves `to` with just what `from` holds at one moment, or as it was. Gives the number of rows.
    pub async fn transfer(&self, from: &mut Connection, to: &mut Connection) -> Result<u64> {
        from.script(if from.is_remote() { "BEGIN ISOLATION LEVEL REPEATABLE READ" } else { "BEGIN" }).await?;
        to.script(to.beginning()).await?;
        for Table { name, .. } in self.0.iter().rev() {
            execute!(to, AssertSqlSafe(format!("DELETE FROM {name}")));
        }
        let mut rows = 0;
        for table in &self.0 {
            rows += table.transfer(from, to).await?;
        }
        to.script(COMMIT).await.map(|()| rows)
    }
}

impl Table {
    async fn transfer(&self, from: &mut Connection, to: &mut Connection) -> Result<u64> {
        let select = AssertSqlSafe(format!("SELECT {} FROM {}", self.column_list(), self.name));
        let mut rows = from.stream(select.into_sql_str());
        let (mut batch, mut copied) = (Vec::new(), 0);
        while let Some(mut row) = rows.try_next().await? {
            for (_, declared) in &self.columns {
                batch.push(read(&mut row, declared)?);
            }
            let is_heavy = batch.iter().map(size).sum::<usize>() >= BYTES_AT_ONCE;
            if is_heavy || batch.len() == ROWS_AT_ONCE * self.columns.len() {
                copied += self.insert(to, std::mem::take(&mut batch)).await?;
            }
        }
        Ok(copied + if batch.is_empty() { 0 } else { self.insert(to, batch).await? })
    }

    async fn insert(&self, to: &mut Connection, values: Vec<Value>) -> Result<u64> {
        let places: Vec<_> = (1..=values.len()).map(|place| format!("${place}")).collect();
        let rows: Vec<_> =
            places.chunks(self.columns.len()).map(|row| format!("({})", row.join(","))).collect();
        let sql = format!("INSERT INTO {} ({}) VALUES {}", self.name, self.column_list(), rows.join(","));
        to.execute(AssertSqlSafe(sql).into_sql_str(), values).await
    }

    fn column_list(&self) -> String {
        self.columns.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(",")
    }
}

/// Reads the row's next column, which has the `declared` type in SQLite's schema.
fn read(row: &mut Row, declared: &str) -> Result<Value> {
    Ok(match declared {
        "BOOLEAN" => Value::Flag(row.read()?),
        "TEXT" => Value::Text(row.read()?),
        "BLOB" => Value::Bytes(row.read()?),
        _ => Value::Number(row.read()?),
    })
}

fn size(value: &Value) -> usize {
    match value {
        Value::Text(Some(text)) => text.len(),
        Value::Bytes(Some(bytes)) => bytes.len(),
        _ => 0,
    }
}
