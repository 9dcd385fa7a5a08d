//! The interface of a family of inputs.

use std::path::{Path, PathBuf};

use base::{Diagnostic, Result};
use k8s::{Identity, Object};
use sources::SourceUse;
use vfs::FileSystem;
use yaml::{Node, Spanned};

use crate::{Pipeline, Tools, View};

/// A new kind of input needs only `kinds` and `plan`.
pub trait Controller: Send + Sync {
    fn kinds(&self) -> &'static [KindInfo];

    /// Says what to fetch and to run for an object, which is in its namespace already. It fetches nothing itself.
    fn plan(&self, object: &Object, view: &View) -> Result<Pipeline>;

    /// The API groups that have no kinds beyond [`Self::kinds`], so that any other is misspelt.
    fn groups(&self) -> &'static [&'static str] {
        &[]
    }

    /// The other objects that one of its objects has to do with. A malformed field is left for `plan` to report.
    fn links(&self, _object: &Object) -> Links {
        Links::default()
    }

    /// The role of one of its objects, where that is not the same for the whole kind.
    fn role(&self, _object: &Object) -> Option<Role> {
        None
    }

    /// Words by which its renders find an object of any kind and name, such as a Secret with a certain label.
    fn tags(&self, _object: &Object) -> Vec<String> {
        Vec::new()
    }

    /// The sources that an input file's object reads. `find` gives the other objects of the files.
    fn sources(
        &self,
        _object: &Object,
        _find: &dyn Fn(&Identity) -> Option<Object>,
    ) -> Vec<SourceUse> {
        Vec::new()
    }

    /// Objects to render that it makes of the documents without a `kind`. Each comes with the place of its first one.
    fn gather(&self, _documents: &[&Object]) -> Result<Vec<(usize, Object)>> {
        Ok(Vec::new())
    }

    /// Whether it can read this document, which has no `kind`.
    fn takes_bare(&self, _document: &Object) -> bool {
        false
    }

    /// What a document without a `kind` lacks, if it looks like one that it would take.
    fn help_for_bare(&self, _document: &Node) -> Option<&'static str> {
        None
    }

    /// Which of the chosen objects of one kind are rendered, by their places, and under which identity.
    fn narrow(
        &self,
        chosen: &[&Object],
        _warnings: &mut Vec<Diagnostic>,
    ) -> Vec<(usize, Identity)> {
        chosen
            .iter()
            .map(|object| object.id.clone())
            .enumerate()
            .collect()
    }

    /// The file that makes it build a folder of the input, instead of reading each file there.
    fn build_file(&self, _files: &FileSystem, _folder: &Path) -> Option<PathBuf> {
        None
    }

    /// The paths that such a file takes in, from its folder. `None` if a file of this name is no such file.
    fn built_of(&self, _name: &str, _content: &Node) -> Option<Vec<String>> {
        None
    }

    /// The folder of the repository that a cluster is synced from, if this document installs the controller.
    fn root_folder<'d>(&self, _document: &'d Node) -> Option<&'d str> {
        None
    }

    /// Plans the build of a folder for which [`Self::build_file`] has an answer.
    fn plan_build(&self, folder: &Path, _view: &View) -> Result<Pipeline> {
        Err(format!("nothing builds `{}`", folder.display()).into())
    }

    /// The object that `--chart`, `-k` and `--ytt` stand for, if it is one of this controller's.
    fn implied(
        &self,
        _files: &FileSystem,
        _tools: &Tools,
        _namespace: &str,
    ) -> Option<Result<Implied>> {
        None
    }
}

pub struct Implied {
    pub object: Object,
    /// The folder that is its source.
    pub root: PathBuf,
}

#[derive(Default)]
pub struct Links {
    /// The objects whose output is printed before its own.
    pub depends_on: Vec<Spanned<Identity>>,
    /// An object that it renders as a part of itself, and that is therefore not rendered alone.
    pub consumes: Option<Identity>,
    /// The Secrets that hold its keys for decryption. They are tried on encrypted input files too.
    pub key_secrets: Vec<Identity>,
    /// A Secret that its controller makes in the cluster.
    pub made_secret: Option<Identity>,
}

#[derive(Clone, Copy)]
pub struct KindInfo {
    pub name: &'static str,
    /// The newest version comes first.
    pub api_versions: &'static [&'static str],
    /// The names by which kubectl knows the kind.
    pub spellings: &'static [&'static str],
    pub role: Role,
    /// Whether `--recursive` renders one that it finds in an output.
    pub is_followed: bool,
    /// Unless the user names an object, only the kinds of the lowest precedence among the files are rendered.
    pub precedence: u8,
    /// Whether other objects can refer to what it prints, even without `--recursive`.
    pub publishes: bool,
    /// Whether it may apply the input files themselves, so that the cluster gets its output in their place.
    pub applies_folders: bool,
    /// Whether it seldom prints objects that are rendered in turn, so that origins are recorded only when it has.
    pub prints_few_inputs: bool,
    /// Whether a change of its labels or annotations can change a render.
    pub reads_labels: bool,
    /// Whether it holds its sources itself, so that `--source` can only mean one of the inputs.
    pub holds_sources: bool,
    /// Whether it has passwords of its own, so that its text does not stand in the clear.
    pub holds_credentials: bool,
    /// Whether it makes objects for each of its elements. The first key of such an object has that element as its origin.
    pub is_set: bool,
    /// A field of its `spec` that is a second name for it.
    pub alias_field: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is rendered, and often prints what other renders need.
    Producer,
    /// It is rendered, costs more, and rarely prints what others need.
    Chart,
    /// It says where files come from.
    Source,
    /// Renders only refer to it.
    Reference,
    /// Its controller makes objects of it, which are not rendered here.
    Unexpanded,
}

impl KindInfo {
    pub const fn new(
        role: Role,
        name: &'static str,
        api_versions: &'static [&'static str],
        spellings: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            api_versions,
            spellings,
            role,
            is_followed: false,
            precedence: 0,
            publishes: false,
            applies_folders: false,
            prints_few_inputs: false,
            reads_labels: false,
            holds_sources: false,
            holds_credentials: false,
            is_set: false,
            alias_field: None,
        }
    }

    pub fn api_version(&self) -> &'static str {
        self.api_versions[0]
    }

    pub fn group(&self) -> &'static str {
        self.api_version()
            .split_once('/')
            .map_or("", |(group, _)| group)
    }

    pub fn identity(&self, namespace: &str, name: &str) -> Identity {
        Identity::new(self.api_version(), self.name, namespace, name)
    }

    /// A kind is known by its group too: KubeSphere has a HelmRelease, and kustomize a Kustomization.
    pub fn is_kind_of(&self, id: &Identity) -> bool {
        self.name == id.kind && self.group() == id.group
    }

    pub fn is_rendered(&self) -> bool {
        matches!(self.role, Role::Producer | Role::Chart)
    }

    pub fn alias_of<'o>(&self, object: &'o Object) -> Option<&'o str> {
        object.spec(self.alias_field?)?.text()
    }
}
