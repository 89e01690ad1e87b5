//! The tools that reach the web. They run in the daemon, outside the sandbox, so `address` decides
//! where a model may send them.

mod address;
mod fetch;
mod search;

use std::time::Duration;

pub use self::address::PublicClient;
pub use self::fetch::WebFetch;
pub use self::search::{Engine, WebSearch};

const TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_BODY: usize = 5 << 20;
