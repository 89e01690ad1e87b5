//! Who began a piece of work, and with which rights.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::ids::PersonId;
use crate::principal::Principal;

/// The author of a message, a turn, a goal or a job. The work keeps the role that they had when they began it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author {
    pub person: PersonId,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Owner,
    Member,
    /// A webhook route, which goes by `webhook:<its name>`.
    Route,
}

/// The default is whoever uses the terminal, the API or the dashboard.
impl Default for Author {
    fn default() -> Self {
        Self::owner(PersonId::owner())
    }
}

impl Author {
    pub fn owner(person: PersonId) -> Self {
        Self { person, role: Role::Owner }
    }

    /// Returns whether this is whoever uses the terminal, the API or the dashboard.
    pub fn is_local(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_owner(&self) -> bool {
        self.role == Role::Owner
    }

    pub fn principal(&self) -> Principal {
        match self.role {
            Role::Owner => Principal::Owner,
            Role::Member => Principal::Member(self.person.clone()),
            Role::Route => Principal::Route(self.person.account().map_or("", |(_, name)| name).to_owned()),
        }
    }

    /// Returns whether this author has a say over the work of `author`: an owner over all, and others over their own.
    pub fn commands(&self, author: &Self) -> bool {
        self.is_owner() || self == author
    }

    /// Returns whether the two may be the same person. Any owner may be the one at the terminal or the dashboard.
    pub fn may_be(&self, other: &Self) -> bool {
        self.person == other.person
            || (self.is_owner() && other.is_owner() && (self.is_local() || other.is_local()))
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Owner => "owner",
            Self::Member => "member",
            Self::Route => "route",
        })
    }
}
