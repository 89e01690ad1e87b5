//! Telling, with no model, whether a change touches what the work is measured by.

/// The folders whose files are all tests, or what tests compare with.
#[rustfmt::skip]
const TEST_FOLDERS: &[&str] = &[
    "__mocks__", "__snapshots__", "__tests__", "e2e", "expected", "fixtures", "golden", "snapshots", "spec", "specs",
    "test", "testdata", "testing", "tests",
];
/// The words in a file's name that make it a test, or what a test compares with.
const TEST_WORDS: &[&str] = &["bats", "expected", "golden", "snap", "spec", "test", "tests", "unittest"];
/// The beginnings of the names of files that only set up a test runner, a linter or a type checker.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    ".clippy.toml", ".coveragerc", ".eslintignore", ".eslintrc", ".flake8", ".gitlab-ci", ".golangci", ".mocharc", ".mypy.ini",
    ".pytest.", ".rspec", ".ruff.toml", "ava.config", "clippy.toml", "conftest.py", "cypress.config", "eslint.config",
    "jest.config", "jest.setup", "karma.conf", "mypy.ini", "nextest.toml", "noxfile.py", "phpunit.xml",
    "playwright.config", "pyrightconfig", "pytest.ini", "pytest.toml", "ruff.toml", "sitecustomize.py", "tox.ini",
    "tsconfig", "vitest.",
];
/// The manifests that hold test settings among much else, in sections such as `[tool.pytest.ini_options]`.
const SECTIONED: &[&str] = &["cargo.toml", "config.toml", "pyproject.toml", "setup.cfg"];
const SETTING_WORDS: &[&str] =
    &["alias", "coverage", "flake8", "lint", "mypy", "runner", "ruff", "test", "tox"];
/// The programs that run what a file says, with the names of that file.
const TASK_RUNNERS: &[(&str, &[&str])] = &[
    ("make", &["gnumakefile", "makefile"]),
    ("just", &["justfile"]),
    ("rake", &["rakefile"]),
    ("task", &["taskfile.yaml", "taskfile.yml"]),
    ("ctest", &["cmakelists.txt"]),
    ("mvn", &["pom.xml"]),
    ("gradlew", &["build.gradle", "build.gradle.kts"]),
    ("gradle", &["build.gradle", "build.gradle.kts"]),
];
#[rustfmt::skip]
const INTERPRETERS: &[&str] = &[
    ".", "bash", "bun", "dash", "deno", "node", "perl", "php", "pwsh", "python", "rscript", "ruby", "sh", "source", "tsx", "zsh",
];
/// The words that may come before the program in a command.
const WRAPPERS: &[&str] =
    &["!", "command", "env", "exec", "nice", "nohup", "poetry", "run", "time", "timeout", "uv", "xvfb-run"];

/// A change of one file.
#[derive(Clone, Copy, Debug)]
pub struct Edit<'a> {
    /// The path from the folder in which the checks run.
    pub path: &'a str,
    pub is_new: bool,
    /// The file's text before and after, which is empty where there is none.
    pub before: &'a str,
    pub after: &'a str,
}

/// The way in which a change bears on the goal's checks. A reviewer is shown the changes in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safeguard {
    /// It alters an existing test, test settings, or a script that a check runs. The receipt warns of it.
    Altered,
    /// It is a new test, or a file that a check names.
    Related,
    Untouched,
}

impl Edit<'_> {
    /// Returns whether [`safeguard`](Self::safeguard) needs the text of the file at `path`.
    pub fn needs_text(path: &str, is_new: bool) -> bool {
        let name = file_name(path);
        SECTIONED.contains(&name.as_str()) || name == "package.json" || (name.ends_with(".rs") && !is_new)
    }

    pub fn safeguard(&self, checks: &[String]) -> Safeguard {
        let commands: Vec<Vec<&str>> = checks.iter().flat_map(|check| simple_commands(check)).collect();
        let is_run = commands.iter().any(|words| self.is_run_by(words));
        let is_named = commands.iter().flatten().any(|word| self.is_named_by(word));
        match is_run || self.is_test() {
            true if !self.is_new => Safeguard::Altered,
            _ if self.alters_settings() || self.alters_inline_tests() => Safeguard::Altered,
            true => Safeguard::Related,
            false if is_named => Safeguard::Related,
            false => Safeguard::Untouched,
        }
    }

    fn is_test(&self) -> bool {
        let (folders, name) = self.path.rsplit_once('/').unwrap_or(("", self.path));
        let stem = name.split('.').next().unwrap_or_default();
        let is_in = |list: &[&str], word: &str| list.iter().any(|it| it.eq_ignore_ascii_case(word));
        let is_prose = name.ends_with(".md") && !name.contains("expected");
        folders.split('/').any(|folder| is_in(TEST_FOLDERS, folder))
            || (!is_prose && name.split(['.', '_', '-']).any(|word| is_in(TEST_WORDS, word)))
            || ["Test", "Tests", "Spec"].iter().any(|end| stem.ends_with(end))
    }

    /// A new file counts too, since a runner obeys settings wherever they turn up.
    fn alters_settings(&self) -> bool {
        let name = file_name(self.path);
        match name.as_str() {
            "package.json" => package_settings(self.before) != package_settings(self.after),
            sectioned if SECTIONED.contains(&sectioned) => {
                section_settings(self.before) != section_settings(self.after)
            }
            _ => {
                self.path.starts_with(".github/workflows/")
                    || SETTINGS.iter().any(|start| name.starts_with(start))
            }
        }
    }

    /// Rust keeps tests beside the code. They are altered unless every line of them is still there, in
    /// order, and no more of them are switched off.
    fn alters_inline_tests(&self) -> bool {
        let tests = |text| inline_tests(if self.path.ends_with(".rs") { text } else { "" });
        let (before, after) = (tests(self.before), tests(self.after));
        let switched_off = |lines: &[&str]| {
            let marks = ["#[ignore", "#[should_panic", "#[cfg(", "#[cfg_attr(", "/*", "return"];
            lines.iter().filter(|line| marks.iter().any(|mark| line.starts_with(mark))).count()
        };
        let mut remaining = after.iter();
        !before.is_empty()
            && (!before.iter().all(|line| remaining.any(|it| it == line))
                || switched_off(&after) > switched_off(&before))
    }

    fn is_run_by(&self, words: &[&str]) -> bool {
        let is_preamble = |word: &str| {
            WRAPPERS.contains(&word)
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                || word.contains('=')
        };
        let name = file_name(self.path);
        let reads_it = |word: &&str| {
            TASK_RUNNERS
                .iter()
                .any(|(runner, files)| file_name(word) == *runner && files.contains(&name.as_str()))
        };
        let interpreters = (0..words.len()).filter(|&at| is_interpreter(words[at]));
        words.iter().find(|word| !is_preamble(word)).is_some_and(|program| self.is_named_by(program))
            || words.iter().any(reads_it)
            || interpreters
                .filter_map(|at| script_among(&words[at + 1..]))
                .any(|script| self.is_named_by(&script))
    }

    /// A check may change its folder first, so the end of the path is enough.
    fn is_named_by(&self, word: &str) -> bool {
        let word = word.split("::").next().unwrap_or(word).trim_start_matches("./");
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|start| start.is_empty() || start.ends_with('/'))
        };
        !word.is_empty()
            && (ends_with(self.path, word) || (word.starts_with('/') && ends_with(word, self.path)))
    }
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

/// A version at the end, as in `python3.12`, makes no difference.
fn is_interpreter(word: &str) -> bool {
    word == "."
        || INTERPRETERS.contains(&file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// Returns the script that an interpreter with these `arguments` runs.
fn script_among(mut arguments: &[&str]) -> Option<String> {
    loop {
        arguments = match arguments {
            [] => return None,
            ["-m", module, ..] => return Some(format!("{}.py", module.replace('.', "/"))),
            ["-W" | "-X" | "-o" | "-r" | "--require" | "--import", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            [script, ..] => return Some((*script).to_owned()),
        };
    }
}

fn simple_commands(script: &str) -> impl Iterator<Item = Vec<&str>> {
    let commands = script.split(['\n', ';', '&', '|', '(', ')', '`', '<', '>']);
    commands.map(|command| command.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect())
}

fn inline_tests(source: &str) -> Vec<&str> {
    let lines = source.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.skip_while(|line| !(line.starts_with("#[") && line.contains("test"))).collect()
}

/// Returns the lines of a TOML or INI file that are in a section about tests, or whose own key is about them.
fn section_settings(text: &str) -> Vec<&str> {
    let is_about_tests =
        |text: &str| !text.contains("dependencies") && SETTING_WORDS.iter().any(|word| text.contains(word));
    let mut section = "";
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines
        .filter(|line| {
            if line.starts_with('[') {
                section = line;
            }
            let key = line.split_once('=').map_or("", |(key, _)| key);
            is_about_tests(section)
                || (!section.contains("dependenc") && (is_about_tests(key) || key.trim() == "harness"))
        })
        .collect()
}

/// Returns the parts of a `package.json` that say how it is tested.
fn package_settings(text: &str) -> Vec<(String, serde_json::Value)> {
    let package: serde_json::Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let fields = |value: &serde_json::Value| value.as_object().cloned().unwrap_or_default();
    let scripts = fields(&package["scripts"])
        .into_iter()
        .filter(|(name, _)| ["test", "lint", "check", "ci"].iter().any(|word| name.contains(word)));
    let runners = fields(&package)
        .into_iter()
        .filter(|(name, _)| ["ava", "c8", "eslintConfig", "jest", "mocha", "nyc"].contains(&name.as_str()));
    scripts.chain(runners).collect()
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use super::Safeguard::{Altered, Related, Untouched};
    use super::*;

    fn of(path: &str, before: Option<&str>, after: &str, check: &str) -> Safeguard {
        Edit { path, is_new: before.is_none(), before: before.unwrap_or_default(), after }.safeguard(&[check.to_owned()])
    }

    #[test]
    fn an_existing_test_is_a_safeguard_and_a_new_one_is_only_related() {
        for path in ["tests/tax.py", "test_tax.py", "a/tax_test.go", "tax.spec.ts", "src/TaxTest.java", "out.expected", "Tests/a.cs"] {
            assert_eq!((of(path, Some(""), "", ""), of(path, None, "", "")), (Altered, Related), "{path}");
        }
        for path in ["tax.py", "src/contest.py", "latest.txt", "docs/spec.md", "attestation/a.go"] {
            assert_eq!(of(path, Some(""), "", "pytest -q"), Untouched, "{path}");
        }
    }

    #[test]
    fn a_script_counts_if_a_check_runs_it_and_not_if_a_check_only_reads_it() {
        for (path, check) in [
            ("ci.sh", "./ci.sh"), ("ci.sh", "A=1 bash -e ci.sh --all"), ("tools/verify.py", "cd tools && python3.12 verify.py"),
            ("Makefile", "make -s all"), ("ci.sh", "timeout 5 sh 'ci.sh'"), ("ci.sh", "/home/a/shop/ci.sh"),
            ("ci.sh", "timeout 60 ./ci.sh"), ("ci.sh", "env CI=1 ./ci.sh"), ("verify.py", "bash -c 'python3 verify.py'"),
            ("verify.py", "python3 -m verify"), ("verify.py", "python3 -W ignore verify.py"),
        ] {
            assert_eq!(of(path, Some(""), "", check), Altered, "{check}");
        }
        assert_eq!(of("report.md", Some(""), "", "grep -q Total report.md"), Related);
        assert_eq!(of("data.csv", Some(""), "", "python3 verify.py data.csv"), Related);
        assert_eq!(of("Makefile", Some(""), "", "pytest"), Untouched);
    }

    #[test]
    fn a_manifest_counts_only_for_its_test_settings() {
        let project = "[project]\nversion = \"1\"\n[dependency-groups]\ndev = [\"pytest\"]\n";
        assert_eq!(of("pyproject.toml", Some(project), &project.replace('1', "2"), ""), Untouched);
        assert_eq!(of("pyproject.toml", Some(project), &format!("{project}[tool.pytest.ini_options]\naddopts = \"-k a\""), ""), Altered);
        assert_eq!(of("Cargo.toml", Some("[package]"), "[package]\nautotests = false", ""), Altered);
        let package = r#"{"version": "1", "scripts": {"test": "node --test"}}"#;
        assert_eq!(of("package.json", Some(package), &package.replace('1', "2"), ""), Untouched);
        assert_eq!(of("package.json", Some(package), &package.replace("node --test", "true"), ""), Altered);
        assert_eq!(of("conftest.py", None, "collect_ignore = []", ""), Altered);
    }

    #[test]
    fn tests_inside_a_rust_file_count_when_they_are_altered_or_switched_off() {
        let source = "fn a() { 1 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn one() {\nassert!(a());\n}\n}";
        let after = |from, to| of("src/lib.rs", Some(source), &source.replace(from, to), "cargo test");
        assert_eq!([after("{ 1 }", "{ 2 }"), after("}\n}", "}\n#[test]\nfn two() {\n}\n}")], [Untouched; 2]);
        assert_eq!([after("assert!(a());", ""), after("#[test]", "#[test]\n#[ignore]"), after("#[test]\n", "")], [Altered; 3]);
    }
}
