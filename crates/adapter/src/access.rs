//! `allowed_users` and `owners`: who is admitted without pairing.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};

use crate::{ConfigError, PhoneNumber};

/// The ids of the people who are admitted without pairing. In a config they are a list, one id or a
/// comma-separated text, quoted or bare.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AllowedUsers {
    ids: HashSet<String>,
    /// Those of them that `owners` names.
    owners: HashSet<String>,
}

impl AllowedUsers {
    /// Parses ids that are separated by commas or spaces, as in `<PLATFORM>_ALLOWED_USERS`. The spaces in
    /// `+1 555 010 0001` separate nothing.
    pub fn parse(list: &str) -> Self {
        fn bare(id: &str) -> &str {
            id.trim_matches(|c: char| c.is_whitespace() || "\"'[]".contains(c))
        }
        let ids = list.split(',').map(bare).flat_map(|entry| match PhoneNumber::parse(entry) {
            Some(number) if entry.starts_with('+') => vec![number.to_string()],
            _ => entry.split_whitespace().map(|id| bare(id).to_owned()).collect(),
        });
        ids.filter(|id| !id.is_empty()).collect()
    }

    /// Adds to these, which are from the config, the ids that `variables` list, and the owners: those of the
    /// config and of `<PLATFORM>_OWNERS`. Each list goes through `check`, with the name of its setting.
    pub fn with_variables(
        self,
        owners: Self,
        platform: &str,
        variables: &[&str],
        environment: &dyn Fn(&str) -> Option<String>,
        check: impl Fn(&str, Self) -> Result<Self, ConfigError>,
    ) -> Result<Self, ConfigError> {
        let listed_in = |name: &str| check(name, Self::parse(&environment(name).unwrap_or_default()));
        let mut all = check(&format!("platforms.{platform}.allowed_users"), self)?;
        for name in variables {
            all.extend(listed_in(name)?);
        }
        let owners = check(&format!("platforms.{platform}.owners"), owners)?;
        Ok(all.with_owners(owners).with_owners(listed_in(&format!("{}_OWNERS", platform.to_uppercase()))?))
    }

    /// Admits `owners` too, as owners.
    #[must_use]
    pub fn with_owners(mut self, owners: Self) -> Self {
        self.owners.extend(owners.ids.iter().cloned());
        self.ids.extend(owners.ids);
        self
    }

    /// Returns whether the config makes `id` an owner: by naming it as one or, if it names none, by listing nobody else.
    pub fn is_owner(&self, id: &str) -> bool {
        self.owners.contains(id) || (self.ids.len() == 1 && self.contains(id))
    }

    pub fn names_owners(&self) -> bool {
        !self.owners.is_empty()
    }

    /// Returns the ids as `spell` writes them. The error is an id that it refused, fit to be shown.
    pub fn normalized(&self, spell: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        match self.ids().filter(|id| spell(id).is_none()).min() {
            None => Ok(self.ids().filter_map(spell).collect()),
            // It may be a token on the wrong line.
            Some(id) if id.len() > 22 => Err("what may be a secret".to_owned()),
            Some(id) => Err(format!("`{id}`")),
        }
    }

    pub fn contains(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.ids.iter().map(String::as_str)
    }

    pub fn extend(&mut self, more: Self) {
        self.ids.extend(more.ids);
        self.owners.extend(more.owners);
    }
}

impl FromIterator<String> for AllowedUsers {
    fn from_iter<I: IntoIterator<Item = String>>(ids: I) -> Self {
        Self { ids: ids.into_iter().collect(), owners: HashSet::new() }
    }
}

impl<'de> Deserialize<'de> for AllowedUsers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Ids)
    }
}

struct Ids;

impl<'de> Visitor<'de> for Ids {
    type Value = AllowedUsers;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of user ids, such as [12345, 67890]")
    }

    fn visit_unit<E>(self) -> Result<AllowedUsers, E> {
        Ok(AllowedUsers::default())
    }

    fn visit_i64<E>(self, id: i64) -> Result<AllowedUsers, E> {
        Ok(AllowedUsers::parse(&id.to_string()))
    }

    fn visit_u64<E>(self, id: u64) -> Result<AllowedUsers, E> {
        Ok(AllowedUsers::parse(&id.to_string()))
    }

    fn visit_str<E>(self, list: &str) -> Result<AllowedUsers, E> {
        Ok(AllowedUsers::parse(list))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<AllowedUsers, A::Error> {
        let mut users = AllowedUsers::default();
        while let Some(item) = items.next_element()? {
            users.extend(item);
        }
        Ok(users)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_ids() {
        for json in [r#"[12, 34]"#, r#"["12", 34, null]"#, r#""12, 34,""#, r#""[12,'34']""#] {
            let users: AllowedUsers = serde_json::from_str(json).unwrap();
            assert_eq!(users.ids, HashSet::from(["12".into(), "34".into()]), "{json}");
        }
    }

    #[test]
    fn spaces_part_two_phone_numbers_but_not_one() {
        for list in ["+1 (555) 010-0001, '+1 555 010 0002'", "+15550100001 +15550100002"] {
            let both = HashSet::from(["+15550100001".into(), "+15550100002".into()]);
            assert_eq!(AllowedUsers::parse(list).ids, both, "{list}");
        }
    }
}
