//! Checkpoints of real folders. The tests that need git run with `-- --ignored`.

#![cfg(test)]

mod coverage;
mod diffs;
mod git;
mod project;
mod protected;
mod random_changes;
mod recording;
mod restoring;
mod rollback;
mod rules;
mod store;
