//! A value that a reload replaces.

use std::sync::Arc;

use parking_lot::RwLock;

/// The newest value. Whoever has taken an earlier one keeps it for as long as they need it.
pub(crate) struct Current<T>(RwLock<Arc<T>>);

impl<T> Current<T> {
    pub fn new(value: T) -> Self {
        Self(RwLock::new(Arc::new(value)))
    }

    pub fn get(&self) -> Arc<T> {
        self.0.read().clone()
    }

    /// Puts `value` in force, and returns the one that it replaces.
    pub fn replace(&self, value: T) -> Arc<T> {
        std::mem::replace(&mut self.0.write(), Arc::new(value))
    }
}
