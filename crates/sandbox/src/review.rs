//! The sandbox of a reviewer, which may look at the work but has no way to change it or send it anywhere.

use std::path::{Path, PathBuf};

use crate::environment::Environment;
use crate::grants::{Access, Grant};
use crate::paths::real_paths;

/// The parts of the private home that hold the programs which commands have installed. The rest may hold logins.
const INSTALLED: [&str; 3] = [".cargo/bin", ".local/bin", ".local/lib"];

/// What a reviewer has in the place of the private home and the usual variables.
#[derive(Debug)]
pub(crate) struct ReviewerSetup {
    /// The only folder that it can write. It is both its `HOME` and its `TMPDIR`.
    pub scratch: PathBuf,
    pub environment: Environment,
}

impl ReviewerSetup {
    /// Turns the grants of the agent's commands into the reviewer's. `logins` are the paths that only credentials need.
    pub fn restrict(&self, grants: Vec<Grant>, home: &Path, logins: &[PathBuf], folder: &Path) -> Vec<Grant> {
        let restricted = grants.into_iter().filter_map(|Grant { path, access }| match access {
            _ if path == home || logins.contains(&path) => None,
            Access::Connect => None,
            Access::List => Some(Grant { path, access }),
            Access::Write if path.starts_with("/dev") && !folder.starts_with(&path) => {
                Some(Grant { path, access })
            }
            Access::Read | Access::Write => Some(Grant { path, access: Access::Read }),
        });
        let installed = INSTALLED.map(|part| home.join(part));
        // A command may have made one of them a link, and then it is left out.
        let installed = real_paths(&installed).into_iter().filter(|real| installed.contains(real));
        let scratch = Grant { path: self.scratch.clone(), access: Access::Write };
        restricted
            .chain(installed.map(|path| Grant { path, access: Access::Read }))
            .chain([scratch])
            .collect()
    }
}
