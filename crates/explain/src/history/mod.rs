//! The history of an object, or of some of its fields.

mod earlier;
mod show;
mod variables;

use base::{Diagnostic, Result, Span, did_you_mean};
use diff::FieldChange;
use manifest::{Objects, Path, Step};
use redact::{Earlier, Redactor};
use serde::Serialize;
use serde_json::Value;
use stage::Cause;

use self::earlier::EarlierVersions;
use self::variables::Substituted;
use crate::lineage::{self, Lineage};
use crate::shown::{Named, Place, TraceRedactor};
use crate::values::Setting;
use crate::version::{Field, Fields, Version, writers};
use crate::{StageLabel, Trace};

#[derive(Serialize)]
pub struct History {
    input: Named,
    object: Named,
    field: Option<String>,
    events: Vec<Event>,
}

#[derive(Serialize)]
struct Event {
    action: Action,
    stage: StageLabel,
    /// The part of the stage that did it.
    by: Option<Edit>,
    /// What made the object. Empty for any other action.
    #[serde(flatten)]
    provenance: Provenance,
    fields: Vec<FieldEvent>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Action {
    Made,
    Changed,
    Removed,
}

#[derive(Serialize)]
struct Edit {
    what: &'static str,
    #[serde(flatten)]
    place: Option<Place>,
}

#[derive(Serialize)]
struct FieldEvent {
    #[serde(flatten)]
    change: FieldChange,
    #[serde(flatten)]
    provenance: Provenance,
}

#[derive(Default, Serialize)]
struct Provenance {
    /// The line that wrote it, and then the calls that passed it on.
    lines: Vec<Line>,
    values: Vec<UsedValue>,
}

#[derive(Serialize)]
struct UsedValue {
    #[serde(flatten)]
    setting: Setting,
    variables: Vec<VariableLines>,
}

/// A variable that was substituted into a value.
#[derive(Serialize)]
struct VariableLines {
    used: Line,
    given: Line,
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    place: Place,
    text: Option<String>,
}

/// One object of one trace, with all that its history is made of.
struct TracedObject<'a> {
    trace: &'a Trace,
    shown: &'a TraceRedactor<'a>,
    substituted: &'a Substituted,
    lineage: Lineage,
}

/// One for each object that `wanted` names, by its last name or else by an earlier one, and that has had `field`.
pub fn history(
    traces: &[Trace],
    wanted: &Objects,
    field: Option<&Path>,
    redactor: &Redactor,
) -> Result<Vec<History>> {
    let redactors: Vec<_> = traces
        .iter()
        .map(|trace| TraceRedactor::new(trace, redactor))
        .collect();
    let substituted = Substituted::new(traces);
    let mut objects = Vec::new();
    for (trace, shown) in traces.iter().zip(&redactors) {
        let lineages = lineage::follow(trace, &|id| wanted.has_kind(&id.kind));
        objects.extend(lineages.into_iter().map(|lineage| TracedObject {
            trace,
            shown,
            substituted: &substituted,
            lineage,
        }));
    }
    let is_named = |version: &Version| wanted.hold(&version.object.id);
    let (mut chosen, others): (Vec<_>, Vec<_>) = objects
        .iter()
        .partition(|it| it.lineage.current().is_some_and(is_named));
    if chosen.is_empty() {
        chosen.extend(
            others
                .into_iter()
                .filter(|it| it.lineage.versions().any(is_named)),
        );
    }
    let Some(first) = chosen.first() else {
        return Err(no_object(wanted, &objects));
    };
    let histories: Vec<_> = chosen
        .iter()
        .filter_map(|object| object.history(field))
        .collect();
    match field {
        Some(field) if histories.is_empty() => Err(first.no_field(field)),
        _ => Ok(histories),
    }
}

fn no_object(wanted: &Objects, objects: &[TracedObject]) -> Diagnostic {
    const MOST_LISTED: usize = 8;
    let present: Vec<_> = objects
        .iter()
        .filter_map(|it| Some(it.named(&it.lineage.current()?.object.id)))
        .collect();
    let listed: Vec<_> = present
        .iter()
        .take(MOST_LISTED)
        .map(|it| format!("`{}/{}`", it.kind, it.name))
        .collect();
    let text = wanted.to_string();
    let more = if present.len() > MOST_LISTED {
        ", …"
    } else {
        ""
    };
    let near = did_you_mean(
        text.rsplit('/').next().unwrap_or_default(),
        present.iter().map(|it| &it.name),
    );
    let help = near.unwrap_or_else(|| match listed.len() {
        0 => "there is no object of that kind; `'*/*'` names all objects".into(),
        count => format!(
            "there {} {}{more}",
            if count == 1 { "is" } else { "are" },
            listed.join(", ")
        ),
    });
    Diagnostic::new(format!("no stage gives an object `{wanted}`")).with_help(help)
}

impl TracedObject<'_> {
    fn named(&self, id: &k8s::Identity) -> Named {
        Named::new(id, self.shown.redactor)
    }

    fn history(&self, field: Option<&Path>) -> Option<History> {
        let id = &self.lineage.versions().next_back()?.object.id;
        let field = field.map(|field| manifest::as_compared(field, id));
        let mut events = Vec::new();
        let mut earlier = EarlierVersions::default();
        for state in &self.lineage.states {
            let by = match &state.cause {
                Cause::Edit(what, span) => Some(Edit {
                    what,
                    place: span.as_ref().map(Place::of),
                }),
                _ => None,
            };
            let mut event = Event {
                action: Action::Removed,
                stage: state.stage,
                by,
                provenance: Provenance::default(),
                fields: Vec::new(),
            };
            if let Some(version) = &state.version {
                event.action = if earlier.last.is_none() {
                    Action::Made
                } else {
                    Action::Changed
                };
                event.fields = self.field_events(&earlier, version, field.as_ref());
                if earlier.last.is_none() && field.is_none() {
                    event.provenance = self.provenance(version.makers(), version.whole(), version);
                }
                earlier.push(version);
            }
            let is_of_object =
                event.action == Action::Removed || event.action == Action::Made && field.is_none();
            if is_of_object || !event.fields.is_empty() {
                events.push(event);
            }
        }
        if events.first()?.action == Action::Removed {
            return None;
        }
        let field = field.map(|field| field.to_string());
        Some(History {
            input: self.named(&self.trace.owner),
            object: self.named(id),
            field,
            events,
        })
    }

    fn field_events(
        &self,
        earlier: &EarlierVersions,
        version: &Version,
        field: Option<&Path>,
    ) -> Vec<FieldEvent> {
        let before = earlier.last.map(|it| &it.object);
        let after = &version.object;
        let mut changes = diff::changes_at(before, after, field);
        let fields = &mut version.fields();
        let provenances: Vec<_> = changes
            .iter()
            .map(|change| self.provenance_of(change, earlier, version, fields))
            .collect();
        let earlier = Earlier::Rendered(&before.unwrap_or(after).id);
        diff::redact_fields(&mut changes, &after.id, earlier, self.shown.redactor);
        changes
            .into_iter()
            .zip(provenances)
            .map(|(change, provenance)| FieldEvent { change, provenance })
            .collect()
    }

    /// It is empty if the field only inherits an origin, as a name does that gets a prefix.
    fn provenance_of(
        &self,
        change: &FieldChange,
        earlier: &EarlierVersions,
        version: &Version,
        fields: &mut Fields,
    ) -> Provenance {
        if change.after.is_none() {
            return Provenance::default();
        }
        let Some(field) = fields.at(&change.path) else {
            return Provenance::default();
        };
        field
            .pieces()
            .into_iter()
            .find(|piece| !earlier.hold(&piece.span))
            .map(|new| self.provenance(writers(new), field, version))
            .unwrap_or_default()
    }

    fn provenance(&self, writers: Vec<Span>, field: Field, version: &Version) -> Provenance {
        // Any line of a Secret may hold its data.
        let may_quote = self.shown.redactor.shows_secrets() || !version.object.id.is_secret();
        let line = |span: &Span, may_quote: bool| {
            let place = Place::of(span);
            Line {
                text: (may_quote && place.line.is_some()).then(|| self.shown.line(span)),
                place,
            }
        };
        let feed = field.origins().feed();
        let mut values = Vec::new();
        for ledger in self.trace.stages.iter().flat_map(|stage| &stage.ledgers) {
            let feeders = ledger
                .leaves
                .iter()
                .filter(|(_, leaf)| feed.contains(&leaf.tag));
            for (path, leaf) in feeders {
                let setting = Setting::of_leaf(ledger, path, self.shown);
                // The lines would give away a value that is masked.
                let may_quote = may_quote && setting.value == leaf.value;
                let mention = ledger.mentions.get(path).and_then(|all| all.last());
                let variables = mention
                    .into_iter()
                    .flat_map(|it| {
                        self.substituted
                            .variables(&self.trace.owner, path, &it.span)
                    })
                    .map(|variable| VariableLines {
                        used: line(&variable.used, may_quote),
                        given: line(&variable.given, may_quote),
                    })
                    .collect();
                values.push(UsedValue { setting, variables });
            }
        }
        Provenance {
            lines: writers.iter().map(|span| line(span, may_quote)).collect(),
            values,
        }
    }

    fn no_field(&self, field: &Path) -> Diagnostic {
        let Some(Version { object, .. }) = self.lineage.versions().next_back() else {
            return "no such object".into();
        };
        let error = Diagnostic::new(format!("{} has no field `{field}`", self.named(&object.id)));
        let found = (0..field.0.len()).rev().find_map(|length| {
            let place = Path(field.0[..length].to_vec())
                .find(&object.content)
                .into_iter()
                .next()?;
            Some((place.get(&object.content)?, &field.0[length]))
        });
        error.with_optional_help(match found {
            Some((Value::Object(fields), Step::Key(key))) => did_you_mean(key, fields.keys()),
            Some((Value::Array(_), Step::Key(_))) => {
                Some("name an item of the list: `[0]`, `[name=web]` or `[*]`".into())
            }
            _ => None,
        })
    }
}
