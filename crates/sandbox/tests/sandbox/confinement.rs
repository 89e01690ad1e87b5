use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use tenax_sandbox::Sandbox;

use crate::site::{Site, assert_fails, of_member, printed, python, reading, writing};

#[tokio::test]
#[ignore = "needs Landlock"]
async fn commands_cannot_reach_tenaxs_files_or_any_other_outside() {
    let site = Site::new();
    let sandbox = site.sandbox();
    for file in ["../.env", "../config.yaml", "../tenax.db", "../../outside/note"] {
        for command in ["cat FILE", "echo x >FILE", "rm -f FILE", "mv FILE .", "ln -sf FILE link; cat link"] {
            assert_fails(&sandbox, &command.replace("FILE", file), "tools.read_paths or tools.write_paths")
                .await;
        }
        assert_fails(&sandbox, &format!("ln {file} hard"), "ln: ").await;
    }
    assert_eq!(site.read("tenax/.env"), "KEY=hidden");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn the_settings_that_a_denial_names_lift_it() {
    let site = Site::new();
    let reader = site.sandbox_with(reading("../outside"));
    assert_eq!(printed(&reader, "cat ../../outside/note").await, "hidden");
    assert_fails(&reader, "touch ../../outside/new", "tools.write_paths").await;
    printed(&site.sandbox_with(writing("../outside/note")), "echo new >../../outside/note").await;
    assert_eq!(site.read("outside/note"), "new\n");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_granted_path_that_becomes_a_link_grants_nothing() {
    let site = Site::new();
    site.write("tenax/workspace/shared/a", "");
    let sandbox = site.sandbox_with(writing("workspace/shared"));
    printed(&sandbox, "rm -r shared; ln -s .. shared").await;
    assert_fails(&sandbox, "cat shared/.env", "Permission denied").await;
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_granted_path_below_a_new_link_grants_nothing() {
    let site = Site::new();
    site.write("tenax/workspace/shared/outside/a", "");
    let sandbox = site.sandbox_with(writing("workspace/shared/outside"));
    printed(&sandbox, "rm -r shared; ln -s ../.. shared").await;
    assert_fails(&sandbox, "cat shared/outside/note", "Permission denied").await;
}

/// As under the systemd unit.
#[tokio::test]
#[ignore = "needs Landlock and seccomp"]
async fn commands_run_where_openat2_is_refused() {
    refuse(libc::SYS_openat2);
    let site = Site::new();
    let sandbox = site.sandbox();
    assert_eq!(printed(&sandbox, "printf made >a; cat a").await, "made");
    assert_fails(&sandbox, "cat ../.env", "Permission denied").await;
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn another_folder_replaces_the_workspace_and_does_not_add_to_it() {
    let site = Site::new();
    let sandbox = site.sandbox().in_workspace(&site.path("outside")).unwrap();
    assert_fails(&sandbox, "touch ../tenax/workspace/a", "Permission denied").await;
}

#[tokio::test]
async fn the_usual_scratch_places_can_be_written() {
    let site = Site::new();
    let command = "for d in /tmp /dev/shm ~; do f=$(mktemp -p $d) && echo x >$f && rm $f || exit; done";
    assert_eq!(printed(&site.sandbox(), command).await, "");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn no_thread_of_the_daemon_can_be_read_and_a_kernel_that_lets_it_be_signalled_is_named() {
    let site = Site::new();
    let sandbox = site.sandbox();
    let probe = r#"exec 2>/dev/null; for task in /proc/DAEMON/task/*; do
        for file in environ mem; do true <$task/$file && echo $task/$file; done
        kill -0 ${task##*/} && echo signalled $task
    done; [ -d /proc/DAEMON/task ] && echo tried"#;
    let probe = &probe.replace("DAEMON", &std::process::id().to_string());
    let admits_signals = mentions(&sandbox, "can signal");
    for _ in 0..30 {
        let output = printed(&sandbox, probe).await;
        assert!(
            output.ends_with("tried") && !output.contains("environ") && !output.contains("mem"),
            "{output}"
        );
        assert_eq!(output.contains("signalled"), admits_signals);
    }
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and Python"]
async fn only_a_file_that_can_be_written_can_be_truncated() {
    let site = Site::new();
    let sandbox = site.sandbox_with(reading("../outside"));
    for way in ["os.truncate(FILE, 0)", "os.open(FILE, os.O_TRUNC)", "os.open(FILE, os.O_TRUNC | 3)"] {
        for file in ["../tenax.db", "../../outside/note", "link"] {
            let script = python(&way.replace("FILE", &format!("{file:?}")));
            assert_fails(&sandbox, &format!("ln -sf ../tenax.db link; {script}"), "Permission denied").await;
        }
    }
    assert_eq!([site.read("tenax/tenax.db"), site.read("outside/note")], ["hidden"; 2]);
    let own = format!("echo long >own; {}; cat own", python(r#"os.truncate("own", 2)"#));
    assert_eq!(printed(&sandbox, &own).await, "lo");
}

#[tokio::test]
#[ignore = "needs Landlock and Python"]
async fn a_rename_across_folders_works_or_is_explained() {
    let site = Site::new();
    let (sandbox, script) =
        (site.sandbox(), format!("mkdir a; touch b; {}", python(r#"os.rename("b", "a/b")"#)));
    match mentions(&sandbox, "can't rename") {
        true => assert_fails(&sandbox, &script, "copy it and delete the original").await,
        false => drop(printed(&sandbox, &script).await),
    }
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn not_even_root_reads_the_systems_secrets() {
    let site = Site::new();
    let script = "ls /etc >/dev/null && grep -q root /etc/passwd || exit
        for file in /etc/shadow $(find /etc -type f ! -perm -o=r 2>&-); do true 2>&- <$file && echo $file; done; :";
    assert_eq!(printed(&site.sandbox(), script).await, "");
}

#[tokio::test]
async fn the_workspace_is_tried_without_a_trace() {
    let site = Site::new();
    let sandbox = site.sandbox();
    assert_eq!(sandbox.try_workspace().await, Ok(()));
    std::fs::remove_dir(sandbox.folder()).unwrap();
    site.write("tenax/workspace", "a file");
    assert!(sandbox.try_workspace().await.unwrap_err().contains("Let Tenax's user write there"));
}

/// A link makes the grant lapse, as a file system does on which Landlock can't follow it.
#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_workspace_that_only_the_sandbox_denies_is_told_apart() {
    let site = Site::new();
    let sandbox = site.sandbox();
    std::fs::remove_dir(sandbox.folder()).unwrap();
    std::os::unix::fs::symlink(site.path("outside"), sandbox.folder()).unwrap();
    assert!(sandbox.try_workspace().await.unwrap_err().contains("Docker volume"));
}

/// The filter stands for WSL2, or for a systemd unit that refuses the `seccomp` call.
#[tokio::test]
#[ignore = "needs Landlock and seccomp"]
async fn without_a_guard_commands_run_and_the_lack_is_named() {
    assert!(!mentions(&Site::new().sandbox(), "services on this machine"));
    refuse(libc::SYS_seccomp);
    let site = Site::new();
    let sandbox = site.sandbox();
    assert!(mentions(&sandbox, "services on this machine"));
    assert_fails(&of_member(&sandbox, "ann"), "cat /proc/self/stat && cat ../../../.env", ".env: Permission")
        .await;
}

fn mentions(sandbox: &Sandbox, limitation: &str) -> bool {
    sandbox.limitations().concat().contains(limitation)
}

/// Makes a system call fail in this thread, and in those that it starts.
fn refuse(call: i64) {
    let refusal = SeccompAction::Errno(libc::ENOSYS.cast_unsigned());
    let processor = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new([(call, vec![])].into(), SeccompAction::Allow, refusal, processor);
    seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
}
