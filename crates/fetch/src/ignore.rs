//! Flux's ignore rules. They are written as git's, but each file is judged alone: the last pattern
//! that fits it or a folder above it decides, so `!` can bring back a file of an ignored folder.

use gix::glob::Pattern;
use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;
use stage::RelPath;

pub const IGNORE_FILE: &str = ".sourceignore";

#[derive(Default)]
pub struct Ignore {
    /// Each with the folder that it counts from.
    patterns: Vec<(RelPath, Pattern)>,
}

impl Ignore {
    pub fn add(&mut self, folder: &RelPath, text: &[u8]) {
        self.patterns
            .extend(gix_ignore::parse(text, false).map(|(pattern, ..)| (folder.clone(), pattern)));
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// `None` if no pattern fits.
    pub fn hides(&self, file: &RelPath) -> Option<bool> {
        let (_, pattern) = self.patterns.iter().rfind(|(folder, pattern)| {
            let Some(path) = file.below(folder) else {
                return false;
            };
            let fits = |path: &str, is_folder| {
                let (name, mode) = (
                    path.rfind('/').map(|slash| slash + 1),
                    Mode::NO_MATCH_SLASH_LITERAL,
                );
                pattern.matches_repo_relative_path(
                    path.into(),
                    name,
                    Some(is_folder),
                    Case::Sensitive,
                    mode,
                )
            };
            fits(path, false)
                || path
                    .match_indices('/')
                    .any(|(end, _)| fits(&path[..end], true))
        })?;
        Some(!pattern.is_negative())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_pattern_decides_for_each_file() {
        let (mut ignore, path) = (Ignore::default(), |text| RelPath::new(text).unwrap());
        ignore.add(
            &path(""),
            b"# all but one folder\n/*\n!/charts/web/\n*.md\n",
        );
        ignore.add(&path("charts/web"), b"/ci\n");
        let files = [
            "a.yaml",
            "charts/db/a",
            "charts/web/a",
            "charts/web/a.md",
            "charts/web/ci/a",
            "charts/web/x/ci",
        ];
        assert_eq!(
            files.map(|file| ignore.hides(&path(file)).unwrap()),
            [true, true, false, true, true, false]
        );
    }
}
