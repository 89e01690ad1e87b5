//! A command that takes too much is ended. The limits are low, and no command here takes much more.

use tenax_sandbox::command::Ending;
use tenax_sandbox::{Excess, SandboxConfig};

use crate::background::Background;
use crate::site::{Site, printed, python, run};

const LIMIT: u64 = 64 << 20;

#[tokio::test]
#[ignore = "needs Python"]
async fn a_command_that_eats_memory_is_ended_and_others_go_on() {
    let site = Site::new();
    let sandbox = site.sandbox_with(SandboxConfig { max_memory: Some(LIMIT), ..SandboxConfig::default() });
    // Four processes that share 30 MB stay within the limit.
    let code = r#"held = b"x" * (30 << 20); all([os.fork(), os.fork()]) and os.system("echo >$READY"); signal.pause()"#;
    let modest = Background::start(&sandbox, &python(code)).await;

    let eater = python(r#"held = b"x" * (80 << 20); signal.pause()"#);
    let ending = run(&sandbox, &format!("setsid {eater} & wait")).await.ending;
    assert_eq!(ending, Ending::Exceeded(Excess::Memory(LIMIT)));
    assert_eq!(ending.to_string(), "killed because memory use passed 64 MB (tools.max_memory)");
    assert_eq!(modest.stop().await, Ending::Stopped);
}

#[tokio::test]
#[ignore = "needs a /proc that lists children"]
async fn a_command_with_too_many_processes_is_ended() {
    let site = Site::new();
    let sandbox = site.sandbox_with(SandboxConfig { max_processes: Some(10), ..SandboxConfig::default() });
    let ending = run(&sandbox, "for i in $(seq 20); do (sleep 600 &); done; sleep 600").await.ending;
    assert_eq!(ending, Ending::Exceeded(Excess::Processes(10)));
    assert!(ending.to_string().contains("tools.max_processes"));
}

#[tokio::test]
async fn the_kernel_would_kill_a_command_before_the_daemon() {
    assert_eq!(printed(&Site::new().sandbox(), "cat /proc/self/oom_score_adj").await, "1000");
}
