//! Whose rights a piece of work has.

use serde::{Deserialize, Serialize};

use crate::ids::PersonId;

/// Whose rights a piece of work has. All owners have the same rights, and so are one principal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Principal {
    #[default]
    Owner,
    Member(PersonId),
    /// A webhook route, by its name.
    Route(String),
}
