//! Adding a route. There is no service to ask and nobody to pair.

use tenax_adapter::{Guide, Verified};

use crate::Webhook;

pub const GUIDE: Guide = Guide {
    steps: &[
        "Make up a secret, as with `openssl rand -hex 32`, and put it in .env as ISSUES_SECRET.",
        "Add a route to config.yaml, under platforms.webhook.routes, such as\n     \
         issues: {verify: github, secret: \"${ISSUES_SECRET}\", prompt: \"Triage: {{ issue.title }}\"}",
        "Give the sender that secret, and a public address that leads to /webhooks/issues on Tenax's HTTP port.",
        "Run `tenax doctor` to check the route, and then `tenax reload`.",
    ],
    questions: &[],
    owner: None,
};

/// Lists the routes' paths. Their settings were checked when they were made.
pub(crate) fn list_routes(webhook: &Webhook) -> Verified {
    let names = webhook.routes.keys().filter(|name| !webhook.faults.has(name));
    let paths: Vec<_> = names.map(|name| format!("/webhooks/{name}")).collect();
    Verified { account: paths.join(", "), ..Verified::default() }
}
