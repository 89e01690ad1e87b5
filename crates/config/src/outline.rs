//! What `config.yaml` said, in a form that tells which keys have changed and holds no secret.

use std::collections::{BTreeMap, BTreeSet};

use crate::yaml::Node;

/// A hash of each setting's value, with its variables filled in, by the keys that lead to it.
#[derive(Clone, Debug, Default)]
pub struct Outline(BTreeMap<Vec<String>, u64>);

impl Outline {
    pub(crate) fn of(root: &Node) -> Self {
        // Deeper keys are the user's own words, such as the names of headers, and may have a secret stuck to them.
        let is_section = |path: &[&str]| {
            matches!(path, [] | [_] | ["auxiliary" | "platforms", _] | ["platforms", "webhook", "routes"])
        };
        Self(root.hashes(&[], &is_section).into_iter().collect())
    }

    /// Lists the settings that differ from those in `other`, or that only one of the two has.
    pub fn differences(&self, other: &Self) -> BTreeSet<String> {
        let paths = self.0.keys().chain(other.0.keys());
        paths.filter(|path| self.0.get(*path) != other.0.get(*path)).map(|path| path.join(".")).collect()
    }
}
