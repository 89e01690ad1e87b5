//! Skills: folders under `skills/` in Tenax's home, each with a `SKILL.md`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use tenax_core::surroundings::Skill;
use tenax_sandbox::SandboxError;

use crate::front_matter::FrontMatter;
use crate::prompt_file;

pub const SKILLS: &str = "skills";
const DEEPEST: usize = 4;

/// Creates the folder of skills, so that commands can read those that are added to it later.
pub fn create_folder(home: &Path) -> Result<(), SandboxError> {
    let path = home.join(SKILLS);
    fs::create_dir_all(&path).map_err(|cause| SandboxError::Unusable { setting: "TENAX_HOME", path, cause })
}

/// Lists the folders that commands must be able to read, with the skills that are linked from elsewhere.
pub fn readable_folders(home: &Path) -> Vec<PathBuf> {
    let root = home.join(SKILLS);
    let Some(root) = (if root.is_symlink() { direct_target(&root) } else { Some(root) }) else {
        return Vec::new();
    };
    // Whoever can write to a linked folder can put links in it.
    let links =
        walk(&root).build().flatten().filter(|entry| root.starts_with(home) && entry.path_is_symlink());
    links.filter_map(|link| direct_target(link.path())).chain([root.clone()]).collect()
}

/// Returns a link's target, unless the way there has another link, which a command may have planted.
fn direct_target(link: &Path) -> Option<PathBuf> {
    let target = link.parent()?.join(fs::read_link(link).ok()?);
    let is_direct = !target.components().as_path().ancestors().any(Path::is_symlink);
    target.canonicalize().ok().filter(|_| is_direct)
}

/// Lists every `SKILL.md`, in the order of their paths.
pub fn files(home: &Path) -> Vec<PathBuf> {
    let entries = walk(&home.join(SKILLS)).follow_links(true).build().flatten();
    let files = entries.filter(|entry| entry.file_name().eq_ignore_ascii_case("SKILL.md"));
    files.map(ignore::DirEntry::into_path).collect()
}

/// Reads the skills in `files`. One that can't be read is logged and left out.
pub fn read_all(files: &[PathBuf]) -> Vec<Skill> {
    let read = |file: &PathBuf| {
        read(file).inspect_err(|cause| tracing::warn!("{} is left out: {cause}", file.display())).ok()
    };
    files.iter().filter_map(read).collect()
}

fn walk(root: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).hidden(true).max_depth(Some(DEEPEST)).sort_by_file_name(Ord::cmp);
    walk
}

/// Reads the name and the description in one `SKILL.md`.
pub fn read(file: &Path) -> Result<Skill, String> {
    let text = prompt_file::read(file).map_err(|error| match error.kind() {
        ErrorKind::PermissionDenied => {
            format!("{error}; behind a link, add its real folder to tools.read_paths")
        }
        _ => error.to_string(),
    })?;
    let FrontMatter { name, description } = FrontMatter::of(&text)
        .ok_or("it must begin with a `name:` and a `description:`, between two lines of `---`")?;
    let folder = || Some(file.parent()?.file_name()?.to_string_lossy().into_owned());
    Ok(Skill { name: name.or_else(folder).unwrap_or_default(), description, file: file.to_owned() })
}
