//! The settings as they were read at one time, and how two such readings differ.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use anyhow::Result;
use tenax_config::{Home, Installation, Variables};

/// The keys that are read only at the start. Each covers those below it.
const NEED_A_RESTART: [&str; 8] = [
    "DATABASE_URL",
    "agent.max_concurrent_turns",
    "database",
    "http",
    "log",
    "retention",
    "tools.max_memory",
    "tools.max_processes",
];
const MODEL_SECTIONS: [&str; 3] = ["model", "auxiliary", "fallback_providers"];

#[derive(Clone)]
pub struct Reading {
    pub installation: Installation,
    /// The variables of `.env` alone.
    env_file: Variables,
    /// The time at which each skill was last written, by its folder within the home.
    skills: BTreeMap<String, Option<SystemTime>>,
}

/// What differs between two readings.
pub struct Changes {
    keys: BTreeSet<String>,
    variables: BTreeSet<String>,
    /// The variables that were changed in `.env` to no effect, since the process has them too.
    pub overridden: Vec<String>,
    skills: BTreeSet<String>,
    /// The platforms that read one of the changed variables.
    platforms: BTreeSet<&'static str>,
}

impl Reading {
    pub fn load(home: &Home) -> Result<Self> {
        Self::of(Installation::load(home.clone(), Variables::load(home)?)?)
    }

    pub fn of(installation: Installation) -> Result<Self> {
        let root = installation.home.root();
        let skills = tenax_tools::skill_files(root).into_iter().filter_map(|file| {
            let folder = file.parent()?.strip_prefix(root).ok()?.display().to_string();
            Some((folder, file.metadata().and_then(|it| it.modified()).ok()))
        });
        Ok(Self {
            skills: skills.collect(),
            env_file: Variables::from_file(&installation.home)?,
            installation,
        })
    }

    /// Returns what has changed from `earlier` to this reading.
    pub fn since(&self, earlier: &Self) -> Changes {
        let Installation { home, config, variables: values } = &self.installation;
        let variables = values.differences(&earlier.installation.variables);
        let mut overridden = self.env_file.differences(&earlier.env_file);
        overridden.retain(|name| !variables.contains(name) && values.get(name) != self.env_file.get(name));
        let skills = self.skills.keys().chain(earlier.skills.keys());
        let read = config.platforms.variables_read(values, home.root()).into_iter();
        Changes {
            keys: config.outline.differences(&earlier.installation.config.outline),
            overridden: Vec::from_iter(overridden),
            skills: skills.filter(|it| self.skills.get(*it) != earlier.skills.get(*it)).cloned().collect(),
            platforms: read
                .filter(|(_, name)| variables.contains(name))
                .map(|(platform, _)| platform)
                .collect(),
            variables,
        }
    }
}

impl Changes {
    /// Names the changes that a reload puts in force.
    pub fn reloadable(&self) -> Vec<String> {
        self.names().filter(|name| !needs_restart(name)).cloned().collect()
    }

    pub fn needing_restart(&self) -> Vec<String> {
        self.names().filter(|name| needs_restart(name)).cloned().collect()
    }

    /// Returns whether the models may have changed. Any variable may be a provider's key.
    pub fn touch_models(&self) -> bool {
        !self.variables.is_empty() || MODEL_SECTIONS.iter().any(|section| self.touch(section))
    }

    pub fn touch_platform(&self, name: &str) -> bool {
        self.platforms.contains(name) || self.touch(&format!("platforms.{name}"))
    }

    pub fn touch_mcp_server(&self, name: &str) -> bool {
        self.keys.contains(&format!("mcp_servers.{name}"))
    }

    fn touch(&self, section: &str) -> bool {
        self.keys.iter().any(|key| is_within(key, section))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.keys.iter().chain(&self.variables).chain(&self.skills)
    }
}

fn needs_restart(key: &str) -> bool {
    NEED_A_RESTART.iter().any(|section| is_within(key, section))
}

fn is_within(key: &str, section: &str) -> bool {
    key.strip_prefix(section).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
