//! Reading a row of either database into Rust's types.

use rusqlite::types::{FromSql, Value};
use sqlx::postgres::PgRow;
use sqlx::{Decode, Postgres, Row as _, Type};

use crate::{Result, StoreError};

/// A row whose columns are read one after another, from the left.
pub(crate) struct Row {
    columns: Columns,
    next: usize,
}

enum Columns {
    Sqlite(Vec<Value>),
    Postgres(PgRow),
}

/// A type that can be read from a row's next columns. A tuple reads its elements in order.
pub(crate) trait FromRow: Sized {
    fn from_row(row: &mut Row) -> Result<Self>;
}

impl Row {
    pub fn decode_all<T: FromRow>(rows: Vec<Self>) -> Result<Vec<T>> {
        rows.into_iter().map(|mut row| row.read()).collect()
    }

    pub fn read<T: FromRow>(&mut self) -> Result<T> {
        T::from_row(self)
    }

    fn read_column<T: FromSql + Type<Postgres> + for<'r> Decode<'r, Postgres>>(&mut self) -> Result<T> {
        let index = self.next;
        self.next += 1;
        let unreadable =
            |cause: &dyn ToString| StoreError::Unreadable(format!("column {index}: {}", cause.to_string()));
        match &self.columns {
            Columns::Sqlite(values) => {
                let value = values.get(index).ok_or_else(|| unreadable(&"the row is too short"))?;
                T::column_result(value.into()).map_err(|cause| unreadable(&cause))
            }
            Columns::Postgres(row) => row.try_get(index).map_err(|cause| unreadable(&cause)),
        }
    }
}

impl From<Vec<Value>> for Row {
    fn from(values: Vec<Value>) -> Self {
        Self { columns: Columns::Sqlite(values), next: 0 }
    }
}

impl From<PgRow> for Row {
    fn from(row: PgRow) -> Self {
        Self { columns: Columns::Postgres(row), next: 0 }
    }
}

macro_rules! single_columns {
    ($($type:ty),*) => {$(
        impl FromRow for $type {
            fn from_row(row: &mut Row) -> Result<Self> {
                row.read_column()
            }
        }
    )*};
}

single_columns!(bool, i64, String, Vec<u8>, Option<bool>, Option<i64>, Option<String>, Option<Vec<u8>>);

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: FromRow, $($rest: FromRow),*> FromRow for ($first, $($rest),*) {
            fn from_row(row: &mut Row) -> Result<Self> {
                Ok((row.read::<$first>()?, $(row.read::<$rest>()?),*))
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
