//! The globs of the files that must end as they began.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use crate::error::Error;

const MAX_GLOB_LENGTH: usize = 512;

/// Globs relative to the folder, read much as in `.gitignore`. One with no slash before its end matches
/// at any depth, and one that matches a folder covers all that is in it. The default protects nothing.
#[derive(Clone, Debug, Default)]
pub struct Protected {
    pub(crate) globs: Vec<Glob>,
}

impl Protected {
    /// Fails on a glob that is malformed, negated, or points out of the folder.
    pub fn new(globs: &[String]) -> Result<Self, Error> {
        let parse =
            |glob: &String| Glob::new(glob).map_err(|cause| Error::BadGlob { glob: glob.clone(), cause });
        Ok(Self { globs: globs.iter().map(parse).collect::<Result<_, _>>()? })
    }

    /// Whether a glob matches this relative path or a folder above it.
    pub fn matches(&self, path: &Path) -> bool {
        let path = path.strip_prefix(".").unwrap_or(path);
        self.globs.iter().any(|glob| glob.matches(path))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Glob {
    /// The glob as it was typed.
    pub text: String,
    whole: GlobSet,
    /// One for the first component, one for the first two, and so on.
    prefixes: Vec<Prefix>,
}

#[derive(Clone, Debug)]
struct Prefix {
    matcher: GlobSet,
    /// Whether the last component spells out some of a name, as `*` and `**` don't.
    ends_in_name: bool,
}

impl Glob {
    fn new(text: &str) -> Result<Self, String> {
        let glob = text.trim();
        let mut parts: Vec<_> = glob.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if glob.is_empty() || glob.len() > MAX_GLOB_LENGTH {
            return Err(format!("a glob has 1 to {MAX_GLOB_LENGTH} characters"));
        } else if glob.starts_with('!') {
            return Err("a glob can't be negated".into());
        } else if parts.contains(&"..") {
            return Err("it points out of the folder".into());
        }
        if parts.is_empty() || !glob.trim_end_matches('/').contains('/') {
            parts.insert(0, "**");
        }
        // A prefix that ends inside braces doesn't compile, and is passed over.
        let prefixes = parts.iter().enumerate().filter_map(|(index, part)| {
            let matcher = compile(&parts[..=index]).ok()?;
            Some(Prefix { matcher, ends_in_name: part.contains(char::is_alphanumeric) })
        });
        Ok(Self { text: text.into(), whole: compile(&parts)?, prefixes: prefixes.collect() })
    }

    pub fn matches(&self, path: &Path) -> bool {
        path.ancestors().any(|path| !path.as_os_str().is_empty() && self.whole.is_match(path))
    }

    /// Whether it could match something in `folder`.
    pub fn leads_into(&self, folder: &Path) -> bool {
        self.matches(folder) || self.prefixes.iter().any(|prefix| prefix.matcher.is_match(folder))
    }

    /// Whether it spells out `folder`. Only then does it reach into a cache or an ignored folder.
    pub fn names(&self, folder: &Path) -> bool {
        self.prefixes.iter().any(|prefix| prefix.ends_in_name && prefix.matcher.is_match(folder))
    }
}

fn compile(parts: &[&str]) -> Result<GlobSet, String> {
    let glob = GlobBuilder::new(&parts.join("/")).literal_separator(true).build();
    // A single glob's own matcher panics if its regex is too complex, where a set gives an error.
    glob.and_then(|glob| GlobSet::new([glob])).map_err(|error| error.kind().to_string())
}
