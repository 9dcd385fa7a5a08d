//! Random edits to a repository.

use regex::Regex;
use serde_json::json;

use crate::repository::*;

/// The edits. Each gives its description, or `None` if this repository has no place for it.
///
/// No edit adds a second copy of an object that a remote chart prints, since only `--all` can know of the first.
impl Repository {
    pub fn edit(&mut self) -> String {
        loop {
            let done = match self.random.within(0..20) {
                0..6 => self.change_value(),
                6..10 => self.change_setting(),
                10..12 => self.move_namespace(),
                12..14 => self.add_object(),
                14..17 => self.add_absent_file(),
                17 => self.delete_file(),
                18 => self.rename_file(),
                _ => self.break_file(),
            };
            if let Some(description) = done {
                return description;
            }
        }
    }

    fn change_value(&mut self) -> Option<String> {
        let word = self.word();
        self.replace("word[0-9]+", &word)
    }

    fn change_setting(&mut self) -> Option<String> {
        let settings = [
            ("/stable", "/edge"),
            (r#""version":"1.0.0""#, r#""version":"2.0.0""#),
            ("version: 1.0.0", "version: 1.1.0"),
            ("Namespaced", "Cluster"),
            (r#""optional":true"#, r#""optional":false"#),
            ("(red|green|blue)-values", "renamed-values"),
            (
                r#""name":"(plain|exporter|app|red)""#,
                r#""name":"renamed""#,
            ),
            (r#""chart":"exporter""#, r#""chart":"plain""#),
            (r#""chart":"plain""#, r#""chart":"exporter""#),
            ("/teams/(red|blue)", "/teams/green"),
            (r#""name":"charts""#, r#""name":"renamed""#),
            (r#""postBuild":"#, r#""namePrefix":"new-","postBuild":"#),
            (
                r#""postBuild":"#,
                r#""commonMetadata":{"labels":{"new":"label"}},"postBuild":"#,
            ),
            ("(?m)^- .*\n", ""),
        ];
        let (old, new) = self.random.choose(&settings)?;
        self.replace(old, new)
    }

    fn move_namespace(&mut self) -> Option<String> {
        let namespace = self.random.choose(&["red", "green", "elsewhere"])?;
        let field = r#"(amespace"?: ?"?)(red|green|blue)"#;
        self.replace(field, &format!("${{1}}{namespace}"))
    }

    fn add_object(&mut self) -> Option<String> {
        let team = *self.random.choose(&TEAMS[..2])?;
        let before = self.files.clone();
        match self.random.within(0..4) {
            0 => self.add_overrides(team),
            1 => self.add_release(team, "exporter", json!({})),
            2 => {
                let data = json!({"data": {"REGION": self.word()}});
                let text = object("v1 ConfigMap flux-system/local-settings", data);
                self.write("infrastructure/local-settings.yaml", text);
            }
            _ => {
                let folder = self.any_folder()?;
                let text = self.config_map(&format!("{team}/added"));
                self.write(&format!("{folder}/added.yaml"), text);
            }
        }
        let mut files = self.files.iter();
        let (path, _) = files.find(|(path, text)| before.get(*path) != Some(text))?;
        let path = path.clone();
        if !before.contains_key(&path) {
            self.edit_listing(&path, |list, name| {
                list.replace("resources:\n", &format!("resources:\n- {name}\n"))
            });
        }
        Some(format!("add `{path}`"))
    }

    /// These files change a render that never read them, because it looked for them or listed their folder.
    fn add_absent_file(&mut self) -> Option<String> {
        let some_file = self.any_file()?;
        let (folder, name) = some_file.rsplit_once('/')?;
        let (path, text) = match self.random.within(0..7) {
            0 => (
                format!("{folder}/kustomization.yaml"),
                format!("resources:\n- {name}\n"),
            ),
            1 => (".sourceignore".into(), format!("/{some_file}\n")),
            2 => (format!("{folder}/.sourceignore"), format!("{name}\n")),
            3 => ("charts/local/.helmignore".into(), "motd.txt\n".into()),
            4 => ("charts/local/files/more.txt".into(), self.word()),
            5 => (
                "charts/local/templates/more.yaml".into(),
                self.config_map("/more"),
            ),
            _ => (
                format!("{folder}/deeper/more.yaml"),
                self.config_map("red/deeper"),
            ),
        };
        if self.files.contains_key(&path) {
            return None;
        }
        let description = format!("add `{path}` with {text:?}");
        self.write(&path, text);
        Some(description)
    }

    fn delete_file(&mut self) -> Option<String> {
        let path = self.any_file()?;
        self.files.remove(&path);
        if self.chance(0.8) {
            self.edit_listing(&path, |list, name| list.replace(&format!("- {name}\n"), ""));
        }
        Some(format!("delete `{path}`"))
    }

    fn rename_file(&mut self) -> Option<String> {
        let path = self.any_file()?;
        let (own_folder, name) = path.rsplit_once('/')?;
        let folder = match self.chance(0.5) {
            true => own_folder.to_owned(),
            false => self.any_folder()?,
        };
        let new_path = format!("{folder}/a-{name}");
        let text = self.files.remove(&path)?;
        self.write(&new_path, text);
        self.edit_listing(&path, |list, name| list.replace(&format!("- {name}\n"), ""));
        self.edit_listing(&new_path, |list, name| {
            list.replace("resources:\n", &format!("resources:\n- {name}\n"))
        });
        Some(format!("rename `{path}` to `{new_path}`"))
    }

    fn break_file(&mut self) -> Option<String> {
        let path = self.any_file()?;
        self.files.get_mut(&path)?.push_str("\n{{ broken: [\n");
        Some(format!("break `{path}`"))
    }

    /// Replaces one match of the pattern, in any file.
    fn replace(&mut self, pattern: &str, replacement: &str) -> Option<String> {
        let pattern = Regex::new(pattern).unwrap();
        let mut places = Vec::new();
        for (path, text) in &self.files {
            let matches = pattern.find_iter(text);
            places.extend(matches.map(|found| (path.clone(), found.range())));
        }
        let (path, range) = self.random.choose(&places)?.clone();
        let text = self.files.get_mut(&path)?;
        let old = text[range.clone()].to_owned();
        let new = pattern.replace(&old, replacement);
        text.replace_range(range, &new);
        (new != old).then(|| format!("replace {old:?} by {new:?} in `{path}`"))
    }

    /// Changes the kustomization beside a file, if there is one. `change` gets its text and the file's name.
    fn edit_listing(&mut self, path: &str, change: impl Fn(&str, &str) -> String) {
        if let Some((folder, name)) = path.rsplit_once('/')
            && let Some(list) = self.files.get_mut(&format!("{folder}/kustomization.yaml"))
        {
            *list = change(list, name);
        }
    }

    fn any_file(&mut self) -> Option<String> {
        let paths: Vec<_> = self.files.keys().collect();
        Some(self.random.choose(&paths)?.to_string())
    }

    fn any_folder(&mut self) -> Option<String> {
        Some(self.any_file()?.rsplit_once('/')?.0.to_owned())
    }
}
