//! The examples at the end of each command's help.

pub const TENAX: &str = r#"Examples:
  tenax                             # chat, working in this folder
  tenax goal "Make the tests pass"  # work until that is done
  tenax setup telegram              # connect a platform
  tenax serve                       # run the daemon
  tenax doctor                      # find out what is wrong

Settings and state are in $TENAX_HOME, by default ~/.tenax."#;

pub const GOAL: &str = r#"Examples:
  tenax goal "Make the tests pass" && git push
  tenax goal "Port the parser to Rust
    check: cargo test
    budget: 40 turns, 3h"
  tenax goal --folder shop --protect tests/ --receipt receipt.json "Fix the tax bug""#;

pub const ROLLBACK: &str = "Examples:
  tenax rollback                  # list the turns that changed files
  tenax rollback all              # undo the last goal
  tenax rollback last src/tax.py  # put one file back";

pub const SEND: &str = r#"Examples:
  tenax send "What is in the workspace?"
  tenax send --no-wait "/goal Update the dependencies"
  tenax send --chat telegram:12345 "/goal status"
  tenax send < question.txt"#;

pub const SESSIONS: &str = "Examples:
  tenax sessions list --chat telegram:12345
  tenax sessions export 42 > session.json";

pub const BACKUP: &str = "Examples:
  tenax backup
  tenax backup /mnt/safe/";

pub const DB_COPY: &str = "Examples:
  tenax db copy postgres://tenax@db.example.org/tenax
  tenax db copy sqlite:moved-back.db";

pub const COMPLETIONS: &str = "Examples:
  tenax completions bash > ~/.local/share/bash-completion/completions/tenax
  tenax completions fish > ~/.config/fish/completions/tenax.fish
  tenax completions zsh > ~/.zfunc/_tenax  # or another folder in $fpath";

#[cfg(test)]
mod tests {
    use clap::{Command, CommandFactory, Parser};

    use crate::command_line::Arguments;

    /// The arguments of each `tenax` in the help of `command`, and of the commands below it.
    fn examples(command: &Command) -> Vec<Vec<String>> {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let words = shlex::split(help.split("\n\n").next().unwrap()).unwrap();
        let calls = words.split(|word| word == "tenax").skip(1).map(|call| {
            call.iter().take_while(|word| !["&&", "<", ">"].contains(&word.as_str())).cloned().collect()
        });
        calls.chain(command.get_subcommands().flat_map(examples)).collect()
    }

    #[test]
    #[cfg_attr(not(feature = "telegram"), ignore = "needs the feature telegram")]
    fn every_example_parses() {
        let examples = examples(&Arguments::command());
        assert_eq!(examples.len(), include_str!("examples.rs").matches("\n  tenax").count());
        for arguments in examples {
            let call = ["tenax"].into_iter().chain(arguments.iter().map(String::as_str));
            assert_eq!(Arguments::try_parse_from(call).err().map(|it| it.to_string()), None, "{arguments:?}");
        }
    }
}
