//! What the owner can look up about the installation as a whole. Nothing here writes.

mod census;
mod deliveries;
mod people;

pub use census::Census;
pub use deliveries::FailedSend;
pub use people::{Applicant, PairedUser};

use crate::open::Store;

#[derive(Clone, Copy)]
pub struct Overview<'a>(&'a Store);

impl Store {
    pub fn overview(&self) -> Overview<'_> {
        Overview(self)
    }
}
