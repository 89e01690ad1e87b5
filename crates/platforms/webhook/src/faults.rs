//! The routes that are switched off because their settings can't work. The others run without them.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The cause and the cure for each such route, by its name.
#[derive(Default)]
pub(crate) struct Faults(Mutex<BTreeMap<String, String>>);

impl Faults {
    pub fn add(&self, route: &str, fault: String) {
        self.lock().insert(route.to_owned(), fault);
    }

    pub fn has(&self, route: &str) -> bool {
        self.lock().contains_key(route)
    }

    pub fn all(&self) -> Vec<String> {
        self.lock().values().cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
