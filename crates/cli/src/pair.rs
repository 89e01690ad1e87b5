//! `tenax pair`.

use anyhow::Result;
use serde_json::json;
use tenax_config::Installation;
use tenax_core::author::Role;
use tenax_gateway::Paired;

use crate::maintenance::{Access, with_daemon};

pub async fn pair(installation: &Installation, code: &str, as_owner: bool) -> Result<()> {
    let role = if as_owner { Role::Owner } else { Role::Member };
    with_daemon(installation, Access::Write, async |daemon| {
        announce(daemon.post(&["pairing"], json!({ "code": code, "role": role })).await?);
        Ok(())
    })
    .await
}

pub fn announce(Paired { platform, user_id, name, role, reach }: Paired) {
    // A stranger chose the name, so it is quoted, with any control characters spelled out.
    println!("{name:?} ({user_id}) may now use Tenax on {platform}.\n{reach}");
    if role != Role::Owner {
        println!("If that is you, run: tenax people role {platform}:{user_id} owner");
    }
}
