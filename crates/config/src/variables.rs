//! Variables: those of the process, over those of `.env`.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use secrecy::{ExposeSecret, SecretString};
use tenax_core::text::is_variable_name;

use crate::env_file::assignments;
use crate::file::{FileError, ParseError, read_text};
use crate::home::Home;

/// The variables of the process and of `.env`. Nothing from `.env` enters the process's environment, where
/// commands and libraries would see it.
#[derive(Clone, Debug, Default)]
pub struct Variables(HashMap<String, SecretString>);

impl Variables {
    pub fn load(home: &Home) -> Result<Self, FileError> {
        let process = std::env::vars_os();
        let readable =
            process.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Ok(Self::from_file(home)?.with(readable))
    }

    /// Reads the variables of `.env` alone, without those of the process.
    pub fn from_file(home: &Home) -> Result<Self, FileError> {
        let path = home.env_file();
        let assignments = assignments(&read_text(&path)?).map_err(|error| error.in_file(&path))?;
        Ok(Self::default().with(assignments))
    }

    /// Adds values, which replace earlier ones unless they are empty.
    pub fn with(mut self, values: impl IntoIterator<Item = (String, String)>) -> Self {
        let filled = values.into_iter().filter(|(_, value)| !value.trim().is_empty());
        self.0.extend(filled.map(|(name, value)| (name, value.into())));
        self
    }

    /// Returns a variable's value, or `None` if it is unset or empty.
    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).map(|value| value.expose_secret().to_owned())
    }

    /// Lists the variables whose values differ from those in `other`, or that only one of the two has.
    pub fn differences(&self, other: &Self) -> BTreeSet<String> {
        self.0
            .keys()
            .chain(other.0.keys())
            .filter(|name| self.get(name) != other.get(name))
            .cloned()
            .collect()
    }

    /// Rewrites a value that is only `$NAME` or `Bearer $NAME`, as a shell would take it, with `${NAME}`. A
    /// password may begin with `$` too, so the name must be in capitals or be that of a variable that is set.
    pub(crate) fn with_braces<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let is_meant =
            |name: &str| is_variable_name(name) && (name == name.to_uppercase() || self.0.contains_key(name));
        match text.split_once('$') {
            Some((before @ ("" | "Bearer "), name)) if is_meant(name) => {
                format!("{before}${{{name}}}").into()
            }
            _ => text.into(),
        }
    }

    /// Replaces each `${NAME}`, in one pass, so a value is never read for names. `$${` is a plain `${`.
    pub(crate) fn substitute(&self, text: &str) -> Result<String, ParseError> {
        let (mut done, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            done += before;
            if before.ends_with('$') {
                done.push('{');
                rest = after;
                continue;
            }
            let (name, after) =
                after.split_once('}').filter(|(name, _)| is_variable_name(name)).ok_or_else(|| {
                    ParseError::new(
                        "`${` begins a variable, as in ${NAME}; to mean just those signs, write `$${`",
                    )
                })?;
            let value = self.get(name).ok_or_else(|| {
                ParseError::new(format!(
                    "the variable {name} is not set; set it in .env beside this file, or export it"
                ))
            })?;
            done.push_str(&value);
            crate::yaml::check_size(done.len())?;
            rest = after;
        }
        Ok(done + rest)
    }
}
