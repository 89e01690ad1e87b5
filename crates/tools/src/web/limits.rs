//! The limits that both web tools obey.

use std::time::Duration;

use tenax_core::tool::ToolResult;
use tenax_sandbox::timeout_while_awake;

/// The time limit of one call.
const TIMEOUT: Duration = Duration::from_secs(30);
/// The most that is read of a response, in bytes.
pub const LARGEST_BODY: usize = 5 << 20;

/// Awaits `call`, and fails if it takes longer than the time limit.
pub async fn within_time_limit(call: impl Future<Output = ToolResult>) -> ToolResult {
    let result = timeout_while_awake(TIMEOUT, call).await;
    result.unwrap_or_else(|| Err(format!("it took over {} seconds", TIMEOUT.as_secs())))
}
