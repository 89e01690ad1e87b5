//! Spotting the commands that destroy work. It knows their usual spellings and no more: this is a
//! courtesy to the user, and the sandbox is the boundary.

mod targets;
mod words;

use std::collections::BTreeSet;
use std::path::PathBuf;

use tenax_sandbox::command::LONGEST_COMMAND;

use self::targets::Targets;
use self::words::SimpleCommand;

/// The number of levels of `sh -c` and `eval` that are read.
const DEEPEST: usize = 8;

const SHELLS: &[&str] = &["bash", "dash", "sh", "zsh"];
const KEYWORDS: &[&str] = &["!", "{", "do", "elif", "else", "if", "then", "until", "while"];
/// Programs that run the command among their arguments.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "command", "doas", "env", "exec", "function", "nice", "nohup", "parallel", "setsid", "stdbuf", "sudo", "time",
    "timeout", "xargs",
];
/// Commands that change what a later path or glob leads to.
const REDIRECTS_PATHS: &[&str] = &["ln", "mv", "popd", "rename", "setopt", "shopt"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    ForcePush,
    HardReset,
    RecursiveDelete,
}

/// The reason why a call needs approval.
pub struct Risk {
    pub reason: String,
    /// The paths and globs that it deletes, from the shell's folder, if it does no other harm and all are known.
    pub deletes: Option<Vec<PathBuf>>,
}

/// Returns why `script` needs approval, if it does. The reason names every kind of harm in it, so
/// that a standing approval of one doesn't cover another.
pub fn risk(script: &str) -> Option<Risk> {
    let (mut harms, mut targets) = (BTreeSet::new(), Targets::default());
    // A longer one is never run.
    if script.len() <= LONGEST_COMMAND {
        scan(script, DEEPEST, &mut harms, &mut targets);
    }
    let phrase = |harm| match harm {
        Harm::ForcePush => "force-pushes",
        Harm::HardReset => "discards changes with a hard reset",
        Harm::RecursiveDelete => "deletes recursively",
    };
    let phrases: Vec<_> = harms.into_iter().map(phrase).collect();
    (!phrases.is_empty())
        .then(|| Risk { reason: format!("it {}", phrases.join(" and ")), deletes: targets.into_paths() })
}

fn scan(script: &str, depth: usize, harms: &mut BTreeSet<Harm>, targets: &mut Targets) {
    let Some(depth) = depth.checked_sub(1) else { return targets.give_up() };
    for SimpleCommand { words, input } in words::split(script) {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        if words.iter().any(|word| REDIRECTS_PATHS.contains(&name(word)) || word.starts_with("GLOBIGNORE=")) {
            targets.give_up();
        }
        let Some((program, arguments)) = invocation(&words) else { continue };
        let wrapper = words[..words.len() - arguments.len()]
            .iter()
            .map(|word| name(word))
            .find(|it| WRAPPERS.contains(it));
        // A wrapper may add arguments or change the folder.
        if wrapper.is_some() {
            targets.give_up();
        }
        match program {
            "cd" | "pushd" => targets.note_cd(arguments),
            "rm" if has_option(arguments, &['r', 'R'], "--recursive") => {
                harms.insert(Harm::RecursiveDelete);
                targets.note_rm(arguments);
            }
            "find" if find_deletes(arguments) => {
                harms.insert(Harm::RecursiveDelete);
                targets.note_find(arguments);
            }
            "git" if let Some(harm) = git(arguments) => {
                harms.insert(harm);
                targets.give_up();
            }
            "eval" => scan(&arguments.join(" "), depth, harms, targets),
            shell if SHELLS.contains(&shell) => {
                arguments
                    .iter()
                    .chain([&input.as_str()])
                    .for_each(|script| scan(script, depth, harms, targets));
            }
            _ => {}
        }
    }
}

/// Returns the program that `words` run and its arguments, past any assignments, keywords and wrappers.
fn invocation<'a>(words: &'a [&'a str]) -> Option<(&'a str, &'a [&'a str])> {
    let mut at = words.iter().position(|word| !KEYWORDS.contains(word) && !word.contains('='))?;
    if WRAPPERS.contains(&name(words[at])) {
        let of_interest = |name| SHELLS.contains(&name) || ["find", "git", "rm"].contains(&name);
        at += words[at..].iter().position(|word| of_interest(name(word)))?;
    }
    Some((name(words[at]), &words[at + 1..]))
}

fn find_deletes(arguments: &[&str]) -> bool {
    let runs_rm = |pair: &[&str]| pair[0].starts_with("-exec") && name(pair[1]) == "rm";
    arguments.contains(&"-delete") || arguments.windows(2).any(runs_rm)
}

fn git(mut arguments: &[&str]) -> Option<Harm> {
    loop {
        arguments = match arguments {
            ["-C" | "-c" | "--git-dir" | "--work-tree", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            ["push", rest @ ..] => {
                let forces =
                    |word: &&str| word.starts_with('+') || word.starts_with("--force") || *word == "--mirror";
                return (has_option(rest, &['f'], "--force") || rest.iter().any(forces))
                    .then_some(Harm::ForcePush);
            }
            ["reset", rest @ ..] => return rest.contains(&"--hard").then_some(Harm::HardReset),
            ["clean", rest @ ..] => {
                let deletes = has_option(rest, &['f'], "--force") && !has_option(rest, &['n'], "--dry-run");
                return deletes.then_some(Harm::RecursiveDelete);
            }
            _ => return None,
        };
    }
}

fn has_option(arguments: &[&str], short: &[char], long: &str) -> bool {
    let mut options = arguments.iter().take_while(|&&word| word != "--");
    options
        .any(|&word| word == long || word.starts_with('-') && !word.starts_with("--") && word.contains(short))
}

fn name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use super::*;

    fn reason(script: &str) -> Option<String> {
        risk(script).map(|risk| risk.reason)
    }

    fn deletes(script: &str) -> Option<String> {
        let paths = risk(script).unwrap().deletes?;
        Some(paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn what_a_plain_delete_removes_is_known() {
        for (script, paths) in [
            ("rm -rf a 'b/*.o' 2>/dev/null; echo $?", "a b/*.o"), ("rm -r -- -x >log 2>&1", "-x"),
            ("cd shop && rm -rf old", "old shop/old"), ("sh -c 'rm -r a'", "a"), ("find src -name '*.o' -delete", "src"),
            ("find . -type d -name __pycache__ -exec rm -rf {} +", ""), ("find -name '*.pyc' -delete", ""),
        ] {
            assert_eq!(deletes(script).as_deref(), Some(paths), "{script}");
        }
    }

    #[test]
    fn a_delete_is_unknown_if_its_text_does_not_tell_what_goes() {
        for script in [
            "rm -rf $DIR", "rm -rf a $(cat list)", "rm -rf a `ls`", "rm -rf ~/x", "rm -rf {a,.git}", "ls | xargs rm -rf a",
            "cd $X; rm -r a", "cd; rm -r a", "cd -; rm -r a", "mv .git a; rm -r a", "rm -r a; git push -f", "git clean -fd",
            "find . -name __pycache__ -o -name x -delete", "find . ! -name '*.pyc' -delete", "find . -delete -name '*.pyc'",
            "find -L . -delete", "find . -name '*.pyc' -exec rm -r .git {} +", "shopt -s dotglob; rm -rf *",
            "rm -rf -- !(src)", "git mv src old && rm -rf old", "timeout 9 mv data d2; rm -rf d2", "GLOBIGNORE=x; rm -r *",
        ] {
            assert_eq!(deletes(script), None, "{script}");
        }
    }

    fn assert_reason(expected: Option<&str>, scripts: &[&str]) {
        for script in scripts {
            assert_eq!(reason(script).as_deref(), expected, "{script}");
        }
    }

    #[test]
    fn recursive_deletes_are_seen_in_their_usual_spellings() {
        let scripts = [
            "rm -rf build", "rm -fR build", "rm build -r", "/bin/rm --recursive x", r"\rm -r x", "'rm' \"-rf\" x",
            "sudo -u me rm -r x", "ls | xargs -n1 rm -rf", "A=1 timeout 5 rm -r x", "find . -name '*.o' -delete",
            r"find . -exec rm {} \;", "git clean -fdx", "rm \\\n -rf x", "rm 2>&1 -r x", "rm $(ls) -r",
        ];
        assert_reason(Some("it deletes recursively"), &scripts);
    }

    #[test]
    fn they_are_seen_inside_compound_commands() {
        let scripts = [
            "cd x&&rm -r y", "true; rm -r y", "a || rm -r y &", "ls\r\nrm -r y", "(cd x; rm -r y)", "{ rm -r y; }",
            "for d in *; do rm -r $d; done", "if x; then rm -r y; fi", "case x in a) rm -r y;; esac",
            "echo \"$(rm -r y)\"", "echo `rm -r y`", "bash -lc 'cd x && rm -r y'", "eval \"rm -r y\"",
            "sh <<EOF\nrm -r y\nEOF", "cat <<-'E' >f\n\tit's\n\tE\nrm -r y", "# don't\nrm -r y",
            "echo $((1 << 2))\nrm -r y", "cat <<< x\nrm -r y", "sh <<< 'rm -r y'", "f() { rm -r y; }; f",
            "git commit -m \"$(cat <<'E'\nit's (done\nE\n)\" && rm -r y",
        ];
        assert_reason(Some("it deletes recursively"), &scripts);
    }

    #[test]
    fn force_pushes_and_hard_resets_are_seen() {
        let pushes = [
            "git push -f", "git push origin main --force", "git push --force-with-lease=main", "git push -uf o m",
            "git push origin +main", "git -C x -c a=b push --mirror",
        ];
        assert_reason(Some("it force-pushes"), &pushes);
        let resets = ["git reset --hard", "git --no-pager reset HEAD~1 --hard"];
        assert_reason(Some("it discards changes with a hard reset"), &resets);
    }

    #[test]
    fn the_reason_names_every_kind_of_harm() {
        assert_reason(Some("it force-pushes and deletes recursively"), &["rm -r a; git push -f; rm -r b"]);
    }

    #[test]
    fn ordinary_work_and_mere_mentions_pass() {
        let scripts = [
            "", "rm -f a.txt", "rm --force a", "rm -- -r", "git push -u origin fix-force", "git push --follow-tags",
            "git reset --soft HEAD~1", "git clean -fn", "git rm -r --cached x", "echo rm -rf x", "grep -r rm .",
            "git commit -m 'never; rm -rf x'", "echo \"a && git push -f\"", "ls # && rm -r x", "rm a; ls -r",
            "cat > clean.sh <<'EOF'\nrm -rf build\nEOF", "find . -name rm", "bash build.sh",
        ];
        assert_reason(None, &scripts);
    }

    #[test]
    fn unfinished_and_deeply_nested_scripts_are_read_to_the_end() {
        for piece in ["$(", "\"$(", "`", "'", "\\", "(", ")", "<<", "<<a\n", "eval ", "sh ", "漢"] {
            let script = format!("rm -r x; {}", piece.repeat(20_000));
            assert_eq!(reason(&script).as_deref(), Some("it deletes recursively"), "{piece}");
        }
    }
}
