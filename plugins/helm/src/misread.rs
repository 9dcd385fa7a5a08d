//! Warns of files that are read here as they are meant, and by Helm otherwise.

use base::{Diagnostic, Mark, Source};
use stage::Context;

use crate::dialect::Dialect;
use crate::instance::Instance;

const LINE_BUFFER: usize = 4096;

pub fn check_values(file: &Source, dialect: &Dialect, cx: &Context) {
    let (name, end) = (file.name(), file.bytes().len());
    let last_line = end - file.line_start(end);
    if !dialect.reads_values_by_line {
        // Helm 3 gives the whole file to its YAML parser, which has neither fault.
    } else if file.mark() == Some(Mark::Utf16) {
        cx.warn(in_utf16(file));
    } else if last_line > 0 && last_line.is_multiple_of(LINE_BUFFER) {
        let message = format!(
            "Helm loses the last line of `{name}`, so your controller will deploy other values than these"
        );
        cx.warn(Diagnostic::new(message).with_help("end the file with a newline"));
    }
}

/// Once the templates have run.
pub fn check_charts(root: &Instance, dialect: &Dialect, cx: &Context) {
    if let Some(document) = root.chart.values.first() {
        check_values(&document.root.span.source, dialect, cx);
    }
    let templates = root
        .chart
        .templates
        .iter()
        .filter_map(|template| template.source());
    templates
        .filter(|file| file.mark() == Some(Mark::Utf16))
        .for_each(|file| cx.warn(in_utf16(file)));
    root.children
        .iter()
        .for_each(|child| check_charts(child, dialect, cx));
}

fn in_utf16(file: &Source) -> Diagnostic {
    Diagnostic::new(format!(
        "Helm cannot read `{}`, which is in UTF-16, so your controller will fail",
        file.name()
    ))
    .with_help("save the file as UTF-8")
}
