//! The connections that a command was refused.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tenax_core::text::headline;

use crate::service::Service;

/// The most refusals that are kept of one command.
const MOST_KEPT: usize = 5;

/// A connection that the sandbox refused. It is shown as a hint that names the cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Something listens at this address of the machine, and no command of the same principal started it.
    LocalService(SocketAddr),
    /// Nothing listens at this address of the machine, though a firewall rule may lead it elsewhere.
    NoListener(SocketAddr),
    LinkLocal(SocketAddr),
    /// The service is in Tenax's own config.
    OwnService(Service),
    SocketFile(PathBuf),
    AbstractSocket(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CURE: &str = "the user can allow it by adding";
        match self {
            Self::LocalService(address) => write!(
                f,
                "the sandbox refused {address}, a service on this machine that your commands did not start; {CURE} \
                 {} to tools.local_services",
                address.port()
            ),
            Self::NoListener(address) => write!(
                f,
                "nothing listens at {address}; if that is a container's port, {CURE} {} to tools.local_services",
                address.port()
            ),
            Self::LinkLocal(address) => {
                write!(
                    f,
                    "the sandbox refused {address}, a link-local address; {CURE} it to tools.local_services"
                )
            }
            Self::OwnService(service) => {
                write!(
                    f,
                    "the sandbox refused {service}, which Tenax itself uses; {CURE} it to tools.local_services"
                )
            }
            Self::SocketFile(path) => write!(
                f,
                "the sandbox refused {}, a socket that your commands do not serve; {CURE} it to tools.write_paths, \
                 or the service's port to tools.local_services",
                headline(&path.to_string_lossy(), 200)
            ),
            Self::AbstractSocket(name) => {
                write!(
                    f,
                    "the sandbox refused @{}, a socket that your commands do not serve",
                    headline(name, 100)
                )
            }
        }
    }
}

/// The latest refusals of one command, each of them once. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Refusals(Arc<Mutex<Vec<Refusal>>>);

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only the guard refuses"))]
impl Refusals {
    pub fn add(&self, refusal: Refusal) {
        let mut kept = self.0.lock();
        kept.retain(|it| *it != refusal);
        if kept.len() == MOST_KEPT {
            kept.remove(0);
        }
        kept.push(refusal);
    }

    pub fn forget_no_listener(&self, port: u16) {
        self.0.lock().retain(|it| !matches!(it, Refusal::NoListener(address) if address.port() == port));
    }

    pub fn list(&self) -> Vec<Refusal> {
        self.0.lock().clone()
    }
}
