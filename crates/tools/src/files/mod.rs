//! The file tools. They do their work inside the sandbox, so the kernel holds them to the same
//! bounds as a command.

mod access;
mod edit;
mod read;
mod search;
mod transfer;
mod write;

pub use self::edit::EditFile;
pub use self::read::{NAME as READ_FILE, ReadFile, concern_about_reading};
pub use self::search::Search;
pub use self::transfer::{load, save_upload};
pub use self::write::WriteFile;
