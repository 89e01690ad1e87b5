//! A skill that the agent wants to keep. Commands can't write the skills, so the daemon saves it once an owner agrees.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;
use tenax_core::text::{grouped, headline};
use tenax_core::tool::Concern;

use crate::skills::{self, SKILLS};

const LONGEST_NAME: usize = 64;
/// The most characters in a description, which every later model call carries.
const LONGEST_DESCRIPTION: usize = 300;
/// The most bytes in the steps. An owner has to read them all, perhaps on a phone.
const LONGEST_STEPS: usize = 16_000;

/// A skill as the model has written it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SkillDraft {
    name: String,
    description: String,
    steps: String,
    /// Without this no file is overwritten, even one that appears while the owner thinks it over.
    #[serde(default)]
    replace: bool,
}

/// A draft that has been checked, with the file that it would become.
pub struct SkillProposal {
    name: String,
    text: String,
    replaces: bool,
    /// The folder of all skills.
    root: PathBuf,
    file: PathBuf,
}

impl SkillProposal {
    /// Checks `draft` against the skills in Tenax's `home`. The error is for the model.
    pub fn new(draft: SkillDraft, home: &Path) -> Result<Self, String> {
        let (name, root) = (checked_name(&draft.name)?, home.join(SKILLS));
        let text = text_of(&name, &draft)?;
        let existing = find_existing(home, &name);
        let file = existing.clone().unwrap_or_else(|| root.join(&name).join("SKILL.md"));
        ensure_inside(&root, &file).map_err(|cause| format!("The skill {name} can't be saved: {cause}."))?;
        if existing.is_some() && !draft.replace {
            return Err(format!(
                "There is a skill named {name} already, in {}. Choose another name, or read it and set `replace`.",
                file.display()
            ));
        }
        Ok(Self { name, text, replaces: draft.replace, root, file })
    }

    /// Returns what an owner is asked, which holds the whole file.
    pub fn concern(&self) -> Concern {
        let name = &self.name;
        let reason = match (self.replaces, self.file.exists()) {
            (false, _) => format!("it adds the skill {name}, which every later session may follow"),
            (true, true) => {
                // A skill that was found by its folder may have another name, and that is the one that is lost.
                let old = skills::read(&self.file).map_or_else(|_| name.clone(), |skill| skill.name);
                format!(
                    "it replaces the skill {}, which every later session may follow",
                    headline(&old, LONGEST_NAME)
                )
            }
            (true, false) => {
                format!("it adds or replaces the skill {name}, which every later session may follow")
            }
        };
        Concern { needs_owner: true, ..Concern::new(reason, self.text.clone()) }
    }

    /// Writes the file, whole or not at all, and returns its path.
    pub async fn save(self) -> io::Result<PathBuf> {
        tokio::task::spawn_blocking(move || self.write().map(|()| self.file)).await?
    }

    fn write(&self) -> io::Result<()> {
        let folder = self.file.parent().unwrap_or(&self.root);
        ensure_inside(&self.root, &self.file)?;
        fs::create_dir_all(folder)?;
        let mut draft = NamedTempFile::new_in(folder)?;
        draft.write_all(self.text.as_bytes())?;
        if self.replaces {
            tenax_disk::persist(draft, &self.file)
        } else {
            tenax_disk::persist_new(draft, &self.file)?;
            tenax_disk::sync_parent(folder)
        }
    }
}

/// Returns the name in lower case, if it is safe to use as the name of a folder.
fn checked_name(written: &str) -> Result<String, String> {
    let name = written.trim().to_ascii_lowercase();
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    (is_plain && name.len() <= LONGEST_NAME).then_some(name).ok_or_else(|| {
        format!(
            "A skill's name has up to {LONGEST_NAME} ASCII letters, digits and dashes, as in cut-release."
        )
    })
}

/// Returns the whole text of the `SKILL.md`, or says what is wrong with the draft.
fn text_of(name: &str, SkillDraft { description, steps, .. }: &SkillDraft) -> Result<String, String> {
    if steps.len() > LONGEST_STEPS {
        return Err(format!("The steps are over {} bytes. Shorten them.", grouped(LONGEST_STEPS as u64)));
    }
    let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    if !(1..=LONGEST_DESCRIPTION).contains(&description.chars().count()) {
        return Err(format!(
            "The description says when to use it, in up to {LONGEST_DESCRIPTION} characters."
        ));
    }
    let steps = steps.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    if steps.is_empty() || steps.contains('\0') {
        return Err("The steps must be text, and can't be empty.".into());
    }
    // A JSON string is also valid YAML, so this quotes any characters that YAML would treat specially.
    let (name, description) = (Value::from(name), Value::from(description));
    Ok(format!("---\nname: {name}\ndescription: {description}\n---\n{steps}\n"))
}

/// Returns the file of the skill that has `name`, or else of one in a folder of that name. Only the folder finds
/// a skill that can't be read, or whose own name a draft may not have.
fn find_existing(home: &Path, name: &str) -> Option<PathBuf> {
    let files = skills::files(home);
    let has_name = |file: &Path| skills::read(file).is_ok_and(|skill| skill.name.eq_ignore_ascii_case(name));
    let is_in_folder = |file: &Path| {
        file.parent().and_then(Path::file_name).is_some_and(|folder| folder.eq_ignore_ascii_case(name))
    };
    let named = files.iter().find(|file| has_name(file.as_path()));
    named.or_else(|| files.iter().find(|file| is_in_folder(file.as_path()))).cloned()
}

/// Fails if the way from `root` to `file` has a link, which may lead anywhere.
fn ensure_inside(root: &Path, file: &Path) -> io::Result<()> {
    match file.ancestors().take_while(|path| *path != root).find(|path| path.is_symlink()) {
        Some(link) => Err(io::Error::other(format!(
            "{} is a link, and Tenax writes through none; choose another name",
            link.display()
        ))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add_skill(home: &Path, folder: &str, name: &str) -> PathBuf {
        let file = home.join(SKILLS).join(folder).join("SKILL.md");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, format!("---\nname: {name}\ndescription: Old\n---\n")).unwrap();
        file
    }

    #[test]
    fn a_replacement_goes_by_the_name_before_the_folder_and_says_which_skill_is_lost() {
        let home = tempfile::tempdir().unwrap();
        let replacement = || {
            let draft = SkillDraft {
                name: "deploy".into(),
                description: "New".into(),
                steps: "Go.".into(),
                replace: true,
            };
            SkillProposal::new(draft, home.path()).unwrap()
        };
        let in_its_folder = add_skill(home.path(), "deploy", "release");
        assert_eq!(replacement().file, in_its_folder);
        assert!(replacement().concern().reason.starts_with("it replaces the skill release,"));

        let with_its_name = add_skill(home.path(), "ship", "deploy");
        assert_eq!(replacement().file, with_its_name);
        assert!(replacement().concern().reason.starts_with("it replaces the skill deploy,"));
    }
}
