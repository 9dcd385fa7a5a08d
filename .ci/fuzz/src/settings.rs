//! The small formats: the project file, a chart repository's index, and the values of flags.

use base::{Result, Secrecy, Source};
use fetch::{Index, Mirror};
use project::Project;
use stage::{File, RelPath, Tree};

use crate::{objects, supervised_with_flag};

/// An index of this size is read by its sections.
const LARGE_INDEX_BYTES: usize = 256 << 10;

/// The first line names the format.
pub fn settings(input: &[u8]) -> bool {
    supervised_with_flag(|_| {
        if let Some(file) = input.strip_prefix(b"project\n") {
            project(file)
        } else if let Some(file) = input.strip_prefix(b"index\n") {
            index(file)
        } else if let Some(lines) = input.strip_prefix(b"flags\n") {
            flags(&String::from_utf8_lossy(lines))
        } else {
            Err("no such format".into())
        }
    })
}

fn project(file: &[u8]) -> Result<()> {
    let mut tree = Tree::default();
    for (name, bytes) in [(project::FILE_NAME, file), ("clusters/a/app.yaml", b"{}")] {
        let file = File::in_memory(name, bytes.to_vec(), Secrecy::Public);
        tree.insert(RelPath::new(name)?, file);
    }
    Project::read(&tree, &objects::registry(argocd::Options::default())).map(drop)
}

/// What a small index chooses, the same index must choose when it is large.
fn index(file: &[u8]) -> Result<()> {
    let choose = |padding: usize| -> Result<String> {
        let text = [file, b"\npadding: ", &vec![b'x'; padding], b"\n"].concat();
        let index = Index::read(&Source::decode("index.yaml", text.into(), Secrecy::Public)?)?;
        Ok(index.choose_as_flux("web", "")?.url.clone())
    };
    let small = choose(1)?;
    assert_eq!(choose(LARGE_INDEX_BYTES).ok(), Some(small));
    Ok(())
}

/// Each line must be the value of some flag.
fn flags(lines: &str) -> Result<()> {
    for line in lines.lines() {
        let readings = [
            line.parse::<Mirror>().is_ok(),
            line.parse::<manifest::Path>().is_ok(),
            line.parse::<k8s::KubeVersion>().is_ok(),
            line.parse::<k8s::Selector>().is_ok(),
            line.parse::<argocd::Version>().is_ok(),
        ];
        if !readings.contains(&true) {
            return Err("no flag takes this".into());
        }
    }
    Ok(())
}
