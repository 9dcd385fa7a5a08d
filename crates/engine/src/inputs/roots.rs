//! Which of the given objects are rendered.

use std::collections::HashMap;
use std::sync::Arc;

use base::{Diagnostic, Result};
use cluster::Fault;
use k8s::{Identity, Object, Selector};
use sources::SourceUse;

use super::{Inputs, Root};
use crate::catalog::Known;
use crate::side::Side;
use crate::{Choice, Selection, Session};

const NO_MATCH: &str = "nothing that can be rendered has the labels of `-l`";

/// The user's [`Choice`], with its kind looked up.
#[derive(Clone)]
pub enum Wanted {
    All,
    Named(Selection),
    Labelled(Arc<Selector>),
}

impl Wanted {
    pub(super) fn of(session: &Session) -> Result<Self> {
        Ok(match &session.config.choice {
            Choice::All => Self::All,
            Choice::Named(text) => Self::Named(session.registry.selection(text)?),
            Choice::Labelled(selector) => Self::Labelled(selector.clone()),
        })
    }

    pub fn has_labels_of(&self, object: &Object) -> bool {
        let Self::Labelled(selector) = self else {
            return true;
        };
        selector.matches(|key| object.label(key))
    }

    /// The error for when none of these objects is wanted.
    pub fn not_among(&self, objects: &[&Object], holders: &str, session: &Session) -> Diagnostic {
        match self {
            Self::Named(selection) => selection.not_among(objects, holders),
            Self::Labelled(_) => NO_MATCH.into(),
            Self::All => {
                let kinds = session
                    .registry
                    .kinds()
                    .filter(|kind| kind.is_followed && kind.precedence == 0);
                let mut kinds: Vec<_> = kinds.map(|kind| kind.name).collect();
                let last = kinds.pop().unwrap_or_default();
                Diagnostic::new(format!(
                    "there is nothing to render: the files hold no {} or {last}",
                    kinds.join(", ")
                ))
                .with_help(
                    "`--chart PATH` renders a chart without one, and `-k DIR` a kustomization",
                )
            }
        }
    }
}

impl Inputs {
    pub(super) fn choose_roots(&mut self, side: &Arc<Side>) -> Result<()> {
        let config = &side.session.config;
        match &self.wanted {
            _ if !config.tools.is_empty() => self.add_implied(side)?,
            Wanted::Named(selection) if config.is_from_cluster() => {
                let mut known = Known::new(
                    in_cluster(selection, &side.session)?,
                    &side.session.registry,
                );
                known.is_fetched = true;
                self.roots.push(Root {
                    known: Arc::new(known),
                    unit: None,
                    is_chosen: true,
                    implied_root: None,
                });
            }
            _ => self.add_given(side)?,
        }
        self.declare_sources(side)
    }

    /// A revision that lacks the chart or the kustomization has nothing to render.
    fn add_implied(&mut self, side: &Side) -> Result<()> {
        let config = &side.session.config;
        let mut tools = config.tools.clone();
        tools.ytt.retain(|path| !side.files.is_new(path));
        tools.chart.take_if(|path| side.files.is_new(path));
        tools.kustomization.take_if(|path| side.files.is_new(path));
        if tools.is_empty() {
            self.absence = Some("there is nothing to render".into());
            return Ok(());
        }
        let registry = &side.session.registry;
        let implied = registry
            .controllers
            .iter()
            .find_map(|it| it.implied(&side.files, &tools, &side.namespace));
        let implied = implied.ok_or("no controller renders a chart or a folder by itself")??;
        let known = Arc::new(Known::new(implied.object, registry));
        self.roots.push(Root {
            known,
            unit: None,
            is_chosen: true,
            implied_root: Some(implied.root),
        });

        let is_unused = |known: &Known| k8s::defined_kind(&known.object.node).is_none();
        if !config.lookup
            && !config.recursive
            && self.given.iter().any(|(_, known)| is_unused(known))
        {
            let warning =
                Diagnostic::new("the objects of the `-f` files are neither rendered nor used");
            self.warnings
                .push(warning.with_help("`--lookup` lets a chart find them"));
        }
        Ok(())
    }

    fn add_given(&mut self, side: &Arc<Side>) -> Result<()> {
        let session = &side.session;
        let is_input = |known: &Known| match known.kind {
            Some(kind) => kind.is_rendered(),
            None => session.registry.misspelling(&known.object).is_some(),
        };
        let candidates: Vec<_> = self
            .given
            .iter()
            .filter(|(_, known)| is_input(known))
            .cloned()
            .collect();
        let objects: Vec<_> = candidates.iter().map(|(_, known)| &known.object).collect();
        let places = self.wanted_places(&candidates, side)?;
        if places.is_empty() {
            self.absence = Some(self.wanted.not_among(&objects, "the files", session));
        }

        let mut identities = self.narrowed(&places, &objects, session);

        let mut first_places: HashMap<Identity, usize> = HashMap::new();
        for (place, (unit, known)) in candidates.iter().enumerate() {
            let is_misspelt = known.kind.is_none() && places.binary_search(&place).is_ok();
            let is_chosen = is_misspelt || identities.contains_key(&place);
            if !is_chosen && !known.kind.is_some_and(|kind| kind.publishes) {
                continue;
            }
            let id = identities
                .remove(&place)
                .unwrap_or_else(|| known.object.id.clone());
            if let Some(first) = first_places.insert(id.clone(), place) {
                let error =
                    Diagnostic::new(format!("{id} is given twice")).at(known.object.kind_span());
                self.refuse(
                    id,
                    error.with_note_at("first at", objects[first].node.span.clone()),
                    side,
                );
                continue;
            }
            let known = if id == known.object.id {
                known.clone()
            } else {
                let object = Object {
                    id,
                    ..known.object.clone()
                };
                Arc::new(known.in_form(object, &session.registry))
            };
            self.roots.push(Root {
                known,
                unit: Some(*unit),
                is_chosen,
                implied_root: None,
            });
        }
        Ok(())
    }

    /// The places of the candidates that the user's choice may mean.
    fn wanted_places(&self, candidates: &[(usize, Arc<Known>)], side: &Side) -> Result<Vec<usize>> {
        let objects: Vec<_> = candidates.iter().map(|(_, known)| &known.object).collect();
        let precedence = |place: usize| candidates[place].1.kind.map_or(0, |kind| kind.precedence);
        let foremost = |mut places: Vec<usize>| {
            let best = places.iter().map(|&place| precedence(place)).min();
            places.retain(|&place| Some(precedence(place)) == best);
            places
        };
        let all = 0..candidates.len();
        let mut places = match &self.wanted {
            Wanted::Named(selection) => selection.among(&objects, &side.namespace)?,
            wanted => {
                let labelled = all
                    .clone()
                    .filter(|&place| wanted.has_labels_of(objects[place]));
                foremost(labelled.collect())
            }
        };
        // What is wanted may only turn up in an output.
        if side.session.config.recursive {
            places.extend(foremost(all.collect()));
            places.sort();
            places.dedup();
        }
        Ok(places)
    }

    /// Lets each controller choose among the objects at these places. Gives the identity of each that is rendered.
    fn narrowed(
        &mut self,
        places: &[usize],
        objects: &[&Object],
        session: &Session,
    ) -> HashMap<usize, Identity> {
        let mut identities = HashMap::new();
        for kind in session.registry.kinds() {
            let mut of_kind = places.to_vec();
            of_kind.retain(|&place| kind.is_kind_of(&objects[place].id));
            let chosen: Vec<_> = of_kind.iter().map(|&place| objects[place]).collect();
            if let Some(first) = chosen.first()
                && let Some(controller) = session.registry.controller_of(&first.id)
            {
                let narrowed = controller.narrow(&chosen, &mut self.warnings).into_iter();
                identities.extend(narrowed.map(|(place, id)| (of_kind[place], id)));
            }
        }
        identities
    }

    /// Tells the resolver which repositories the inputs name, so that it can tell which of them the checkout is.
    fn declare_sources(&self, side: &Side) -> Result<()> {
        let by_identity: HashMap<_, _> = self
            .given
            .iter()
            .map(|(_, known)| (&known.object.id, known))
            .collect();
        let find = |id: &Identity| Some(by_identity.get(id)?.object.clone());
        let mut all: Vec<SourceUse> = Vec::new();
        let mut chosen = Vec::new();
        for root in &self.roots {
            let object = &root.known.object;
            if let Some(controller) = side.session.registry.controller_of(&object.id) {
                let uses = controller.sources(object, &find);
                if root.is_chosen {
                    chosen.extend(uses.iter().cloned());
                }
                all.extend(uses);
            }
        }
        side.resolver.set_uses(all, chosen)
    }
}

/// Without `-n`, the namespace of the kubeconfig's context counts.
fn in_cluster(selection: &Selection, session: &Session) -> Result<Object> {
    let mut id = Identity::new(
        "",
        &selection.kind_names(),
        session.config.namespace.as_deref().unwrap_or_default(),
        &selection.name,
    );
    let object = session.ask_cluster(|cluster| {
        id = id.or_in_namespace(cluster.namespace()?);
        // A user may be forbidden to read one kind, and mean the other.
        let mut fault = Fault::NotFound;
        for kind in &selection.kinds {
            let own = kind.identity(&id.namespace, &id.name);
            match cluster.object_in_any(kind.api_versions, &own) {
                Ok(object) => return Ok(Object { id: own, ..object }),
                Err(other) if matches!(fault, Fault::NotFound) => fault = other,
                Err(_) => {}
            }
        }
        Err(fault)
    });
    let mut object = object.map_err(|fault| {
        let error = match fault {
            Fault::NoCluster if session.config.offline => {
                format!("`--offline` forbids reading {id} from a cluster").into()
            }
            Fault::NoCluster => {
                format!("there is no kubeconfig, and so no cluster to read {id} from").into()
            }
            Fault::NotFound => format!("{id} was not found in the cluster").into(),
            Fault::Failed(cause) => cause.prefixed(format!("cannot get {id}")),
        };
        error.with_help("`-f FILE` gives it as a file")
    })?;
    if let Some(controller) = session.registry.controller_of(&object.id)
        && let Some((_, id)) = controller.narrow(&[&object], &mut Vec::new()).pop()
    {
        object.id = id;
    }
    Ok(object)
}
