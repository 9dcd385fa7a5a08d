//! The lines of a report, which the terminal and markdown share. Each starts with its sign.

use k8s::Identity;
use redact::MASK;
use serde_json::Value;
use yaml::Preset;

use crate::{Change, Failure, FieldChange, Folded, ImageChange, ObjectChange, Report, Risk, Sign};

#[derive(Clone)]
pub struct Row {
    pub tone: Tone,
    /// One line, with no control character.
    pub text: String,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Heading,
    Field,
    Added,
    Removed,
    Changed,
}

impl Tone {
    pub fn escape_code(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Heading => Some("1"),
            Self::Field => Some("36"),
            Self::Added => Some("32"),
            Self::Removed => Some("31"),
            Self::Changed => Some("33"),
        }
    }
}

impl Row {
    pub fn new(tone: Tone, text: impl AsRef<str>) -> Self {
        Self {
            tone,
            text: printable(text.as_ref()),
        }
    }

    pub fn blank() -> Self {
        Self::new(Tone::Plain, "")
    }

    fn signed(sign: Sign, text: &str) -> Self {
        let (tone, mark) = match sign {
            Sign::Same => (Tone::Plain, " "),
            Sign::Removed => (Tone::Removed, "-"),
            Sign::Added => (Tone::Added, "+"),
        };
        Self::new(
            tone,
            if text.is_empty() {
                mark.trim().into()
            } else {
                format!("{mark}   {text}")
            },
        )
    }
}

/// Escapes whatever could steer a terminal, end a line, or not be seen.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c == '\t' || go::unicode::is_print(c) {
            out.push(c)
        } else {
            out.extend(c.escape_default())
        }
    }
    out
}

/// "Deployment shop/web", or what there is of that.
pub fn title(id: &Identity) -> String {
    let lack = if id.kind.is_empty() { "(no kind)" } else { "" };
    format!("{lack}{id}").trim_end().into()
}

/// "1 object" or "2 objects".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

/// ", in the clusters east, west", or nothing.
pub fn in_clusters(names: &[String]) -> String {
    match names {
        [] => String::new(),
        [only] => format!(", in the cluster {only}"),
        _ => format!(", in the clusters {}", names.join(", ")),
    }
}

pub fn objects(report: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for group in super::groups(report) {
        rows.extend(group.heading);
        rows.extend(group.objects.into_iter().map(heading));
    }
    rows
}

pub fn failure(failure: &Failure) -> Vec<Row> {
    let mut rows = vec![Row::new(
        Tone::Removed,
        format!(
            "! {}{}",
            title(&failure.owner),
            in_clusters(&failure.clusters)
        ),
    )];
    for line in failure.message.lines() {
        rows.push(Row::new(Tone::Plain, format!("    {line}").trim_end()));
    }
    rows
}

pub fn risks(report: &Report) -> Vec<Row> {
    let row = |risk: &Risk| {
        let object = &report.objects[risk.object];
        let text = format!(
            "! {}{}: {}",
            title(&object.id),
            in_clusters(&object.clusters),
            risk.kind
        );
        Row::new(Tone::Removed, text)
    };
    report.risks.iter().map(row).collect()
}

pub fn warnings(report: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for warning in &report.warnings {
        for (index, line) in warning.lines().enumerate() {
            let mark = if index == 0 { '!' } else { ' ' };
            rows.push(Row::new(Tone::Changed, format!("{mark} {line}").trim_end()));
        }
    }
    rows
}

/// The checksums come first, because the end may be cut.
pub fn folded(folded: &Folded) -> Vec<Row> {
    let objects = |count| counted(count, "object");
    let mut lines = Vec::new();
    if folded.checksums > 0 {
        lines.push(format!(
            "~ checksum annotations in {}; a changed checksum restarts pods",
            objects(folded.checksums)
        ));
    }
    for ((before, after), count) in &folded.labels {
        let mut line = format!(
            "~ chart label {before} -> {after} in {}",
            objects(count.objects)
        );
        if count.restarted > 0 {
            line += &format!("; it restarts the pods of {}", count.restarted);
        }
        lines.push(line);
    }
    lines
        .iter()
        .map(|line| Row::new(Tone::Changed, line))
        .collect()
}

pub fn encrypted(report: &Report) -> Vec<Row> {
    let changes = report.encrypted.iter();
    changes
        .map(|change| {
            Row::new(
                Tone::Changed,
                format!("~ {}: {}", change.file, change.field),
            )
        })
        .collect()
}

pub fn images(report: &Report) -> impl Iterator<Item = Row> {
    report
        .images
        .iter()
        .filter_map(|ImageChange { before, after }| match (before, after) {
            (Some(old), Some(new)) => Some(Row::new(Tone::Changed, format!("~ {old} -> {new}"))),
            (None, Some(new)) => Some(Row::new(Tone::Added, format!("+ {new}"))),
            (old, None) => old
                .as_ref()
                .map(|old| Row::new(Tone::Removed, format!("- {old}"))),
        })
}

fn heading(object: &ObjectChange) -> Row {
    let (tone, mark) = match object.change {
        Change::Added(_) => (Tone::Added, '+'),
        Change::Removed => (Tone::Removed, '-'),
        Change::Changed(_) => (Tone::Changed, '~'),
    };
    Row::new(tone, format!("{mark} {}", title(&object.id)))
}

/// The heading of an object, and then its changes or its whole text. A removed object has no details.
pub fn details(object: &ObjectChange) -> Option<Vec<Row>> {
    let body: Vec<_> = match &object.change {
        Change::Removed => return None,
        Change::Added(content) => whole(Sign::Added, Some(content)),
        Change::Changed(fields) => fields.iter().flat_map(field).collect(),
    };
    Some(
        [Row {
            tone: Tone::Heading,
            ..heading(object)
        }]
        .into_iter()
        .chain(body)
        .collect(),
    )
}

/// Its path, and then its lines with their signs.
pub fn field_lines(change: &FieldChange) -> Vec<String> {
    field(change).into_iter().map(|row| row.text).collect()
}

fn field(change: &FieldChange) -> Vec<Row> {
    let FieldChange {
        path,
        before,
        after,
        ..
    } = change;
    let remark = if change.is_reordering { " (order)" } else { "" };
    let mut rows = vec![Row::new(Tone::Field, format!("  {path}{remark}"))];
    if change.lines.is_empty() {
        rows.extend(
            whole(Sign::Removed, before.as_ref())
                .into_iter()
                .chain(whole(Sign::Added, after.as_ref())),
        );
        return rows;
    }
    let [old, new] = [before, after].map(|side| -> Vec<_> {
        side.as_ref()
            .and_then(Value::as_str)
            .unwrap_or_default()
            .split_inclusive('\n')
            .collect()
    });
    let [old_is_open, new_is_open] =
        [&old, &new].map(|lines| lines.last().is_some_and(|last| !last.ends_with('\n')));
    for line in &change.lines {
        if line.starts_hunk && line.index > 0 {
            rows.push(Row::new(
                Tone::Field,
                format!("    @@ line {} @@", line.index + 1),
            ));
        }
        let side = if line.sign == Sign::Removed {
            &old
        } else {
            &new
        };
        let text = side.get(line.index).copied().unwrap_or_default();
        rows.push(Row::signed(
            line.sign,
            text.strip_suffix('\n').unwrap_or(text),
        ));
        if old_is_open != new_is_open && !text.ends_with('\n') {
            rows.push(Row::new(Tone::Field, "    (no line feed at the end)"));
        }
    }
    rows
}

fn whole(sign: Sign, value: Option<&Value>) -> Vec<Row> {
    value
        .into_iter()
        .flat_map(yaml_lines)
        .map(|line| Row::signed(sign, &line))
        .collect()
}

/// A value is shown as YAML, so that `"1"` differs from `1`.
pub fn yaml_lines(value: &Value) -> Vec<String> {
    let quoted = format!("'{MASK}'");
    let line = |line: &str| {
        line.strip_suffix(&quoted)
            .map_or(line.into(), |start| format!("{start}{MASK}"))
    };
    yaml::to_yaml(value, &Preset::YTT)
        .split_terminator('\n')
        .map(line)
        .collect()
}
