//! `kill -9` during checkpoints, reviews and rollbacks. `KILLS` says how often.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rand::random_range;
use rustix::process::Signal;
use serde_json::{Value, json};
use tenax_llm::fake::{Answer, Call};
use tenax_testkit::soon;
use tokio::time::sleep;

use super::setting;
use crate::site::{Daemon, HTTP_TOKEN, Site, shell, verdict};

const FILES: usize = 150;
/// It can be run twice, since a model that is told "outcome unknown" runs it again.
const WORK: &str = "for n in $(seq 1 100); do echo work > src/$n; done; rm -f src/14?; chmod +x src/101; mkdir -p new/a; ln -sf 1 src/link";

async fn answer(call: Call) -> Answer {
    match (call.model(), call.body.get("tools")) {
        ("agent", _) if call.last_text().contains("[exit status 0]") => Answer::text("Done."),
        ("agent", _) => shell(WORK),
        (_, Some(_)) if !call.after_tool() => Answer::call("search", json!({"pattern": "work"})),
        _ => verdict(true, "It is all there."),
    }
}

/// Returns each path's mode, with its bytes or its target.
fn tree(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = path.symlink_metadata().unwrap();
        let content = match fs::read_link(&path) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) if metadata.is_dir() => {
                found.extend(tree(&path));
                Vec::new()
            }
            Err(_) => fs::read(&path).unwrap(),
        };
        found.insert(path, (metadata.permissions().mode(), content));
    }
    found
}

struct Run {
    site: Site,
    daemon: Option<Daemon>,
    /// The number of kills that found the session at each activity.
    kills: BTreeMap<String, u64>,
}

impl Run {
    /// Reads the chat's session or, with `text`, sends that to it.
    async fn call(&self, text: Option<&str>) -> Value {
        let url = format!("{}/api/chats/api:work", self.daemon.as_ref().unwrap().url);
        let client = tenax_net::client(&url.parse().unwrap()).await.unwrap();
        let request = match text {
            Some(text) => client.post(format!("{url}/messages")).json(&json!({ "text": text })),
            None => client.get(url),
        };
        let response = request.bearer_auth(HTTP_TOKEN).header("connection", "close").send().await.unwrap();
        response.error_for_status().unwrap().json().await.unwrap()
    }

    /// Sends `text`, kills the daemon up to `most` times while it is at one of the `activities`, and
    /// returns the session once it is idle.
    async fn carry_out(&mut self, text: &str, activities: &[&str], mut most: u32) -> Value {
        self.call(Some(text)).await;
        loop {
            let session = self.call(None).await;
            let activity = session["activity"].as_str().unwrap().to_owned();
            if activity == "idle" {
                return session;
            }
            if most > 0 && activities.contains(&activity.as_str()) {
                sleep(Duration::from_millis(random_range(0..60))).await;
                self.daemon.take().unwrap().end(Signal::KILL).await;
                self.daemon = Some(self.site.serve().await);
                *self.kills.entry(activity).or_default() += 1;
                most -= 1;
            }
        }
    }
}

#[tokio::test]
async fn every_goal_is_reviewed_and_every_rollback_is_finished() {
    let site = Site::new(answer).await;
    let workspace = site.home().join("workspace");
    fs::create_dir_all(workspace.join("src")).unwrap();
    (1..=FILES)
        .for_each(|number| fs::write(workspace.join(format!("src/{number}")), number.to_string()).unwrap());
    let (before, daemon) = (tree(&workspace), Some(site.serve().await));
    let mut run = Run { site, daemon, kills: BTreeMap::new() };

    let mut stages =
        [["working", "running a tool"], ["being judged", "running the goal's checks"], ["being reviewed"; 2]]
            .into_iter()
            .cycle();
    while run.kills.values().sum::<u64>() < setting("KILLS", 12) {
        let stages = stages.next().unwrap();
        let ended =
            soon("the goal to end", run.carry_out("/goal Work\ncheck: test -x src/101", &stages, 2)).await;
        let receipt = &ended["goal"]["receipt"];
        assert_eq!(
            (&receipt["review"], &receipt["changes"]["file_count"]),
            (&json!("approved"), &json!(112)),
            "{ended:#}"
        );
        soon("the rollback to end", run.carry_out("/rollback all", &["putting files back"], 2)).await;
        let after = tree(&workspace);
        let wrong: Vec<_> =
            before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect();
        assert!(wrong.is_empty(), "{wrong:?} differ after {:?}", run.kills);
    }
    println!("kills, by what the session was doing: {:?}", run.kills);
}
