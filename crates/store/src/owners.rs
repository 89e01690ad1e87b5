//! The owners that the config does not name.

use tenax_core::ids::PersonId;

use crate::query::{execute, fetch};
use crate::{Result, Store, Tx};

const INHERIT: &str = "inherit owners";

/// The way in which somebody became an owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// An owner made them one.
    Granted,
    /// They had all rights before there were roles, or in Hermes.
    Inherited,
}

impl Ownership {
    fn from_column(inherited: bool) -> Self {
        if inherited { Self::Inherited } else { Self::Granted }
    }
}

pub async fn get(tx: &mut Tx, person: &PersonId) -> Result<Option<Ownership>> {
    let rows: Vec<(bool,)> = fetch!(tx, "SELECT inherited FROM owners WHERE person = $1", person);
    Ok(rows.first().map(|&(inherited,)| Ownership::from_column(inherited)))
}

/// Returns whether anybody on `platform` is recorded as an owner.
pub async fn any_on(tx: &mut Tx, platform: &str) -> Result<bool> {
    let rows: Vec<(String,)> =
        fetch!(tx, "SELECT person FROM owners WHERE person LIKE $1 || ':%' LIMIT 1", platform);
    Ok(!rows.is_empty())
}

pub async fn all(store: &Store) -> Result<Vec<(PersonId, Ownership)>> {
    let rows: Vec<(String, bool)> = fetch!(store, "SELECT person, inherited FROM owners");
    Ok(rows
        .into_iter()
        .map(|(person, it)| (PersonId::from_stored(person), Ownership::from_column(it)))
        .collect())
}

/// Records an owner. A granted role never becomes an inherited one.
pub async fn add(tx: &mut Tx, person: &PersonId, ownership: Ownership) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO owners (person, inherited) VALUES ($1, $2)
         ON CONFLICT (person) DO UPDATE SET inherited = owners.inherited AND excluded.inherited",
        person,
        ownership == Ownership::Inherited,
    );
    Ok(())
}

pub async fn remove(tx: &mut Tx, person: &PersonId) -> Result<()> {
    execute!(tx, "DELETE FROM owners WHERE person = $1", person);
    Ok(())
}

/// Notes that the daemon's next start has to record everybody in `allowed_users` as an owner.
pub async fn order_inheritance(tx: &mut Tx) -> Result<()> {
    execute!(tx, "INSERT INTO chores (name) VALUES ($1) ON CONFLICT DO NOTHING", INHERIT);
    Ok(())
}

/// Returns whether everybody in `allowed_users` still has to be recorded as an owner.
pub async fn is_inheritance_due(store: &Store) -> Result<bool> {
    let rows: Vec<(String,)> = fetch!(store, "SELECT name FROM chores WHERE name = $1", INHERIT);
    Ok(!rows.is_empty())
}

/// Notes that everybody in `allowed_users` has been recorded as an owner.
pub async fn finish_inheritance(tx: &mut Tx) -> Result<()> {
    execute!(tx, "DELETE FROM chores WHERE name = $1", INHERIT);
    Ok(())
}
