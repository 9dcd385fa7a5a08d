//! Which files make up a package.

use base::{Diagnostic, Result, bail};

use super::module::VENDORED;
use super::{Loader, MAIN, Member, split_import};
use crate::library::clean;

impl<'a, 's> Loader<'a, 's> {
    /// The packages that a path such as `.`, `./app:name`, `./...` or an import path stands for.
    pub fn packages(&self, path: &str) -> Result<Vec<Vec<Member<'a, 's>>>> {
        if !path.starts_with('.') {
            let (location, name) = split_import(path);
            let help = format!("write `./{path}` for a folder, and give a file its extension");
            return Ok(vec![
                self.imported_members(location, name, MAIN)
                    .map_err(|error| error.with_help(help))?,
            ]);
        }
        let (folder, name) = path
            .rsplit_once(':')
            .map_or((path, None), |(folder, name)| (folder, Some(name)));
        let mut folders = vec![clean(folder)];
        if let Some(top) = folder.strip_suffix("/...") {
            let files = self.files.list(top, true)?;
            let is_searched = |file: &&String| {
                !file
                    .split('/')
                    .any(|name| name.starts_with(['.', '_']) || name == "cue.mod")
            };
            folders = files
                .iter()
                .filter(is_searched)
                .map(|file| clean(&format!("{top}/{file}/..")))
                .collect();
            folders.sort_by(|a, b| a.split('/').cmp(b.split('/')));
            folders.dedup();
        }
        let mut packages = Vec::new();
        for folder in &folders {
            let mut members = self.members(folder, name, MAIN)?;
            if let Some(name) = one_package(&members)? {
                members.splice(0..0, self.inherited(folder, ".", name, MAIN)?);
                packages.push(members);
            }
        }
        match packages.is_empty() {
            true => Err(Diagnostic::new(format!("there is no CUE package in `{path}`")).with_help(
                "a folder counts its `.cue` files that have a `package` clause; name other files in `paths`",
            )),
            false => Ok(packages),
        }
    }

    pub(super) fn imported_members(
        &self,
        location: &str,
        name: &str,
        package: u32,
    ) -> Result<Vec<Member<'a, 's>>> {
        let Some(module) = &self.module else {
            bail!(
                "cannot find the package `{location}`: there is no `cue.mod/module.cue` at the top of the source"
            );
        };
        let own = module.inside(location).map(|folder| (".", clean(folder)));
        let vendored = VENDORED.map(|top| (top, format!("{top}/{location}")));
        let mut all = Vec::new();
        for (top, folder) in own.into_iter().chain(vendored) {
            let members = self.members(&folder, Some(name), package)?;
            if !members.is_empty() {
                all.extend(
                    self.inherited(&folder, top, name, package)?
                        .into_iter()
                        .chain(members),
                );
            }
        }
        if all.is_empty() {
            Err(module.not_found(location, name))
        } else {
            Ok(all)
        }
    }

    /// Within a module, the folders above add their files of the same package, outermost first.
    fn inherited(
        &self,
        folder: &str,
        top: &str,
        name: &str,
        package: u32,
    ) -> Result<Vec<Member<'a, 's>>> {
        let (mut all, mut folder) = (Vec::new(), folder);
        while folder != top && folder != "." && self.module.is_some() {
            folder = folder.rsplit_once('/').map_or(".", |(above, _)| above);
            all.splice(0..0, self.members(folder, Some(name), package)?);
        }
        Ok(all)
    }

    /// The files of one folder that belong to the package `name`, or to any.
    fn members(
        &self,
        folder: &str,
        name: Option<&str>,
        package: u32,
    ) -> Result<Vec<Member<'a, 's>>> {
        let is_read = |file: &&String| {
            let stem = file
                .strip_suffix(".cue")
                .filter(|stem| !stem.starts_with(['.', '_']));
            stem.is_some_and(|stem| !stem.ends_with("_test") && !stem.ends_with("_tool"))
        };
        let mut members = Vec::new();
        for file in self.files.list(folder, false)?.iter().filter(is_read) {
            let Some(source) = self.files.read(&format!("{folder}/{file}"))? else {
                continue;
            };
            let member = self.open(&source, folder, package)?;
            let header = &member.parser.header;
            if header
                .package
                .is_some_and(|found| name.is_none_or(|name| name == found))
                && self.is_built(header)?
            {
                members.push(member);
            }
        }
        Ok(members)
    }

    /// Files that are named one by one form one package.
    pub fn listed(&self, mut members: Vec<Member<'a, 's>>) -> Result<Vec<Member<'a, 's>>> {
        let built = members
            .iter()
            .map(|member| self.is_built(&member.parser.header))
            .collect::<Result<Vec<_>>>()?;
        let mut built = built.into_iter();
        members.retain(|_| built.next() == Some(true));
        members.sort_by(|a, b| a.name.cmp(&b.name));
        one_package(&members)?;
        Ok(members)
    }
}

fn one_package<'a>(members: &[Member<'a, '_>]) -> Result<Option<&'a str>> {
    let mut named = members
        .iter()
        .filter_map(|member| Some((member.parser.header.package?, &member.name)));
    let Some((name, file)) = named.next() else {
        return Ok(None);
    };
    match named.find(|(other, _)| *other != name) {
        None => Ok(Some(name)),
        Some((other, second)) => Err(Diagnostic::new(format!(
            "`{file}` is of the package `{name}`, but `{second}` is of `{other}`"
        ))
        .with_help(format!(
            "choose one of a folder's packages as in `.:{name}`"
        ))),
    }
}
