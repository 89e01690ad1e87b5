//! A goal of four files, from start to end, with no key and no network.
//!
//! The gateway, the store and the shell are the real ones. The agent, the judge and the reviewer are the script below.

use std::path::Path;

use tenax_core::duration;
use tenax_core::outbound::{Progress, Update};
use tenax_testkit::{Setup, Stage};

const FILES: usize = 4;
const GOAL: &str = "/goal Create four files, one per turn\ncheck: test -f note_4.txt";

#[tokio::main]
async fn main() {
    let stage = Stage::start(Setup::default()).await;
    println!("The model is scripted. The gateway, the store and the shell are real.\n\n› {GOAL}\n");
    let mut chat = stage.chat("walkthrough").await;
    chat.say(GOAL).await;
    let screen = async {
        loop {
            match chat.next("the goal's next step").await {
                Update::Piece(piece) => println!("{}", piece.text),
                Update::Progress(Progress::ToolEnded { label, took, .. }) => {
                    println!("{label} ({})", duration::show(took));
                }
                Update::Progress(Progress::Idle) => break,
                Update::Progress(_) => {}
            }
        }
    };
    tokio::join!(screen, script(&stage));
}

async fn script(stage: &Stage) {
    for number in 1..=FILES {
        stage.agent.next().await.run(&format!("echo {number} > note_{number}.txt"));
        stage.agent.next().await.say(&format!("File {number} is there."));
        let judge = stage.judge.next().await;
        match notes_in(&stage.workspace()) {
            FILES => judge.verdict(true, "All four files exist."),
            found => judge.verdict(false, &format!("The workspace has {found} of the four files.")),
        }
    }
    stage.reviewer.next().await.verdict(true, "Each file holds its own number.");
}

fn notes_in(workspace: &Path) -> usize {
    (1..=FILES).filter(|number| workspace.join(format!("note_{number}.txt")).exists()).count()
}
