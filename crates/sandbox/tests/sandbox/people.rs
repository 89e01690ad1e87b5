//! Owners, members and routes are kept apart.

use std::fs;

use tenax_core::folder::Folder;
use tenax_core::ids::SessionId;
use tenax_core::principal::Principal;
use tenax_core::terms::Workspace;
use tenax_sandbox::command::ShellState;
use tenax_sandbox::{Allowance, FolderError, GUEST_FOLDERS, Output, Sandbox, SandboxConfig};

use crate::background::Background;
use crate::site::{Site, assert_fails, member, of_member, printed, run, writing};

#[tokio::test]
#[ignore = "needs Landlock"]
async fn nobody_reads_or_writes_the_files_of_another() {
    let site = Site::new();
    let owner = site.sandbox();
    let route = owner.for_session(SessionId(1), &Principal::Route("ci".into()), &Workspace::Shared).unwrap();
    let everyone = [of_member(&owner, "ann"), of_member(&owner, "bob"), route, owner];
    for author in &everyone {
        let script = "for d in . ~ ${TMPDIR:-/tmp}; do f=$(mktemp -p $d); echo hidden >$f; realpath $f; done";
        for file in printed(author, script).await.lines() {
            for other in everyone.iter().filter(|it| it.principal() != author.principal()) {
                assert_fails(other, &format!("cat {file} || echo x >>{file} || rm {file}"), "denied").await;
            }
            assert_eq!(printed(author, &format!("cat {file}; rm {file}")).await, "hidden");
        }
    }
    assert_fails(&everyone[0], "mktemp -p /tmp", "use $TMPDIR").await;
    assert!(GUEST_FOLDERS.iter().all(|folder| site.path("tenax").join(folder).is_dir()));
}

#[test]
fn a_member_cannot_choose_a_workspace() {
    let site = Site::new();
    let sandbox =
        site.sandbox().for_session(SessionId(1), &member("ann"), &Workspace::At(site.path("outside")));
    assert_eq!(sandbox.unwrap().folder(), site.path("tenax/people/chat.ann/workspace"));
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_member_gets_only_what_guests_are_given() {
    let site = Site::new();
    site.write("handbook/page", "welcome");
    let variable = |name: &str| [(name.to_owned(), "set".into())].into();
    let guests = Allowance {
        read_paths: vec![site.path("handbook")],
        env: variable("THEIRS"),
        ..Allowance::default()
    };
    let config = SandboxConfig { guests, env: variable("OURS"), ..writing(site.path("outside")) };
    let ann = of_member(&site.sandbox_with(config), "ann");
    assert_eq!(printed(&ann, "echo $OURS-$THEIRS; cat ../../../../handbook/page").await, "-set\nwelcome");
    assert_fails(&ann, "cat ../../../../outside/note", "/share").await;
}

#[tokio::test]
#[ignore = "needs Landlock and seccomp"]
async fn a_member_sees_only_their_own_processes() {
    let site = Site::new();
    let owner = site.sandbox();
    let ann = of_member(&owner, "ann");
    let _owners = Background::start(&owner, "echo >$READY; exec -a mark-owner sleep 600").await;
    let _bobs =
        Background::start(&of_member(&owner, "bob"), "echo >$READY; exec -a mark-bob sleep 600").await;
    let _anns = Background::start(&ann, "echo >$READY; exec -a mark-ann sleep 600").await;
    let script =
        "cat /proc/*/{cmdline,environ} /proc/*/task/*/cmdline 2>&- | grep -ao 'mark-[a-z]\\+' | sort -u";
    assert_eq!(printed(&ann, script).await, "mark-ann");
    printed(&ann, "grep -q grep /proc/self/status && grep -q proc /proc/mounts && cat /proc/meminfo").await;
    assert_fails(&ann, "cat /proc/self/../1/cmdline", "denied").await;
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and Python"]
async fn a_member_has_shared_memory_and_terminals_of_their_own() {
    let site = Site::new();
    let owner = site.sandbox();
    let ann = of_member(&owner, "ann");
    let python = "import multiprocessing as m, os; m.get_context('spawn').Pool(1).apply(abs, [1])
a, b = os.openpty(); os.write(a, b'typed\\n'); print(os.read(b, 5).decode())";
    assert_eq!(printed(&ann, &format!("python3 -c \"{python}\"")).await, "typed");

    let shared = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
    assert_fails(&ann, &format!("cat {0} || rm {0} || ls /dev/shm", shared.path().display()), "denied").await;
    let holder = "python3 -c 'import os; print(os.ttyname(os.openpty()[1]), file=open(os.environ[\"READY\"], \"w\"), flush=True); os.read(os.pipe()[0], 1)'";
    let terminal = Background::start(&owner, holder).await;
    assert_fails(&ann, &format!(": <{}", terminal.said), "denied").await;
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_shared_folder_can_be_written_and_worked_in() {
    let site = Site::new();
    for name in ["shop/.git/HEAD", "shop/docs/a", "blog/.git/HEAD"] {
        site.write(&format!("tenax/workspace/{name}"), "text");
    }
    let (owner, text) = (site.sandbox(), |name: &str| site.path(name).display().to_string());
    let ann = of_member(&owner, "ann").with_shared(&[text("tenax/workspace/shop"), text("tenax")]);
    assert_eq!(ann.find_folder("Shop").unwrap().path, text("tenax/workspace/shop"));
    assert_eq!(ann.find_folder("shop/docs"), ann.find_folder(&text("tenax/workspace/shop/docs")));
    assert!(matches!(ann.find_folder(&text("tenax/workspace/blog")), Err(FolderError::NotShared(_))));

    let git_dirs = vec![text("tenax/workspace/shop/.git"), text("tenax/workspace/blog/.git")];
    let in_docs = ann.in_folder(&Folder { git_dirs, ..owner.find_folder("shop/docs").unwrap() }).unwrap();
    assert_eq!(printed(&in_docs, "touch b ../.git/index; cat a").await, "text");
    assert_fails(&in_docs, "cat ../../blog/.git/HEAD || cat ../../../.env", "denied").await;
}

#[tokio::test]
async fn each_principal_in_a_session_has_its_own_state_which_goes_with_the_session() {
    let site = Site::new();
    let owner = site.sandbox().for_session(SessionId(1), &Principal::Owner, &Workspace::Shared).unwrap();
    let ann = of_member(&owner, "ann");
    run(&owner, "export NOTE=hidden").await.state.unwrap().save(&owner).unwrap();
    assert_ne!(ShellState::load(&owner), ShellState::default());
    assert_eq!(ShellState::load(&ann), ShellState::default());
    Output::shorten(&"long".repeat(9000), ann.session_dir());
    site.write("tenax/sessions/11/shell.json", "");

    let left = || fs::read_dir(site.path("tenax/sessions")).unwrap().count();
    assert_eq!(left(), 3);
    owner.remove_session(SessionId(1)).await;
    assert_eq!(left(), 1);
}

#[tokio::test]
async fn a_private_workspace_is_deleted_without_following_its_links() {
    let site = Site::new();
    let sandbox = site.sandbox();
    for id in 1..=3 {
        let private = sandbox.for_session(SessionId(id), &Principal::Route("ci".into()), &Workspace::Private);
        let script = "mkdir -p a/b; touch a/b/c; ln -s ../../../outside link; chmod 0 a/b; chmod 500 a .";
        printed(&private.unwrap(), script).await;
    }
    let left = || ["1", "2", "3"].map(|id| site.path("tenax/private").join(id).exists());
    sandbox.remove_session(SessionId(1)).await;
    assert_eq!(left(), [false, true, true]);
    sandbox.prune_private_folders(|session| session != SessionId(3)).await;
    assert_eq!(left(), [false, false, true]);
    sandbox.remove_session(SessionId(3)).await;
    assert_eq!(site.read("outside/note"), "hidden");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_home_in_a_temporary_folder_is_protected() {
    for (place, is_mentioned) in [("/tmp", true), ("/dev/shm", false)] {
        let home = tempfile::tempdir_in(place).unwrap();
        fs::write(home.path().join(".env"), "hidden").unwrap();
        let sandbox = Sandbox::new(&SandboxConfig::default(), home.path()).unwrap();
        assert_fails(&sandbox, "cat ../.env || touch ../new", "denied").await;
        printed(&sandbox, "rm $(mktemp)").await;
        assert_eq!(sandbox.limitations().concat().contains("under /tmp"), is_mentioned);
    }
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn the_rest_of_a_workspace_under_tmp_is_read_only_too() {
    let (site, workspace) = (Site::new(), tempfile::tempdir_in("/tmp").unwrap());
    let sandbox = site.sandbox().in_workspace(workspace.path()).unwrap();
    printed(&sandbox, "mkdir docs").await;
    let in_docs = sandbox.in_folder(&sandbox.find_folder("docs").unwrap()).unwrap();
    printed(&in_docs, "touch a && rm $(mktemp)").await;
    assert_fails(&in_docs, "touch ../a", "can only be read").await;
}
