//! Checks of what sandboxed commands must be able to do, and what they must not.

use std::time::Duration;

use tenax_config::Home;
use tenax_tools::{SandboxProbe, ToolsConfig};

use super::{Finding, toolchains};

const TIMEOUT: Duration = Duration::from_secs(30);
const WRITE: &str = r#"file=.tenax-doctor-$$ && echo written >"$file" && rm "$file""#;

pub async fn check(config: &ToolsConfig, home: &Home) -> Vec<Finding> {
    let probe = match SandboxProbe::new(config, home.root()) {
        Ok(probe) => probe,
        Err(error) => return vec![Finding::fault("sandbox", error.to_string())],
    };
    if let Err(cause) = probe.run(":", TIMEOUT).await {
        let cure = "see that /bin/sh is there, and that /tmp and the workspace can be used";
        return vec![Finding::fault("sandbox", format!("no command runs ({cause}); {cure}"))];
    }
    let (workspace, secrets, toolchains) =
        tokio::join!(write(&probe), check_secrets(&probe, home), toolchains::check(&probe));
    let mut findings = vec![Finding::ok("sandbox", probe.sandbox().summary())];
    findings.extend(
        probe.sandbox().limitations().into_iter().map(|limitation| Finding::warning("sandbox", limitation)),
    );
    findings.extend([workspace].into_iter().chain(secrets).chain(toolchains));
    findings
}

async fn write(probe: &SandboxProbe) -> Finding {
    if let Err(fault) = probe.sandbox().try_workspace().await {
        return Finding::fault("workspace", fault);
    }
    let outcome = probe.run(WRITE, TIMEOUT).await.map(|_| "commands can write there".to_owned());
    let cure = "mend its permissions, free some space, or choose another tools.workspace";
    Finding::of("workspace", outcome.map_err(|cause| format!("commands can't write there ({cause}); {cure}")))
}

/// Checks that commands can't read Tenax's own files. It returns `None` if a warning has already said that
/// they can.
async fn check_secrets(probe: &SandboxProbe, home: &Home) -> Option<Finding> {
    let outcome = async {
        for path in [
            home.env_file(),
            home.config_file(),
            home.http_token_file(),
            home.database_file(),
            home.root().into(),
        ] {
            let shown = path.display();
            if probe
                .can_read(&path, TIMEOUT)
                .await
                .map_err(|cause| format!("{shown} could not be tried: {cause}"))?
            {
                return Err(format!(
                    "commands can read {shown}; if it is a link, move what it leads to out of the \
                     workspace, tools.read_paths and tools.write_paths"
                ));
            }
        }
        Ok("commands can't read Tenax's config, keys or database".to_owned())
    };
    if probe.sandbox().is_enforced() { Some(Finding::of("secrets", outcome.await)) } else { None }
}
