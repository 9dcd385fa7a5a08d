//! Masks errors and warnings, and escapes the characters in them that could steer a terminal.

use std::collections::BTreeMap;
use std::ops::Range;

use base::{Diagnostic, Source, Span};
use memchr::memmem;

use crate::ranges::{self, Ranges};
use crate::search::Fragments;
use crate::{Redactor, align, position, urls};

/// A shorter line may stand in another message by chance, so it counts only at the end of a line.
const SHORTEST_DISTINCT: usize = 16;

#[derive(Default)]
pub struct MessageFlows {
    /// The secret ranges of each line of a message. A caller may put more words around the line.
    lines: BTreeMap<String, Ranges>,
    /// Generated texts with their shadows. They are compared only when a message quotes them.
    texts: Vec<(Source, Option<Source>)>,
}

impl MessageFlows {
    pub fn add_text(&mut self, real: &Source, shadow: Option<&Source>) {
        self.texts.push((real.clone(), shadow.cloned()));
    }

    /// Records nothing, and returns false, if the two messages say different things.
    fn add_message(&mut self, real: &str, shadow: &str) -> bool {
        let secret = align::differences(real.as_bytes(), shadow.as_bytes());
        let masked: usize = secret.iter().map(Range::len).sum();
        // A scrambled value keeps its length in most encodings.
        if real.len() != shadow.len() && masked * 3 > real.len() * 2 {
            return false;
        }
        self.add_lines(real, &secret);
        true
    }

    fn add_lines(&mut self, real: &str, secret: &Ranges) {
        for (start, line) in ranges::lines(real.as_bytes()) {
            let end = start + line.len();
            let own = within(secret, start..end);
            if !own.is_empty() {
                self.lines
                    .entry(real[start..end].into())
                    .or_default()
                    .extend(own);
            }
        }
    }

    fn in_message(&self, text: &[u8]) -> Ranges {
        let mut found = Vec::new();
        for (line, secret) in &self.lines {
            for at in memmem::find_iter(text, line) {
                let starts_word = at == 0 || !align::is_word_byte(text[at - 1]);
                let ends_line = matches!(text.get(at + line.len()), None | Some(b'\n'));
                if line.len() >= SHORTEST_DISTINCT || starts_word && ends_line {
                    found.extend(ranges::shifted(secret, at));
                }
            }
        }
        found
    }
}

impl Redactor {
    /// Masks what differs between an error or a warning of a render and that of its shadow. If the shadow gave
    /// no like message, only spellings and fragments are masked, so that the wording stays readable.
    pub fn add_message_flow(&mut self, real: &Diagnostic, shadow: Option<&Diagnostic>) {
        let Some(shadow) = shadow else {
            return;
        };
        let place = |diagnostic: &Diagnostic| diagnostic.span.as_ref().map(Span::line);
        if self.shows_secrets || place(real) != place(shadow) {
            return;
        }
        let flows = &mut self.messages;
        if !flows.add_message(&real.message, &shadow.message) {
            return;
        }
        if let (Some(help), Some(other)) = (&real.help, &shadow.help) {
            flows.add_message(help, other);
        }
        for (note, other) in real.notes.iter().zip(&shadow.notes) {
            flows.add_message(&note.message, &other.message);
        }
        for pair in [(&real.span, &shadow.span), (&real.excerpt, &shadow.excerpt)] {
            if let (Some(span), Some(other)) = pair {
                flows.add_message(span.source.name(), other.source.name());
                if span.source.bytes() != other.source.bytes() {
                    flows.add_text(&span.source, Some(&other.source));
                }
            }
        }
    }

    /// Masks what differs between the lines that a render has printed and those of its shadow, however much that is.
    pub fn add_printed_flow(&mut self, real: &str, shadow: &str) {
        let secret = align::differences(real.as_bytes(), shadow.as_bytes());
        self.messages.add_lines(real, &secret);
    }

    /// Masks and escapes a message, its help or a note. `blamed` is where the diagnostic points, because a
    /// message may name the very word that stands there.
    pub fn message(&self, text: &str, blamed: Option<&Span>) -> String {
        let text = text.as_bytes();
        let mut secret = Vec::new();
        if !self.shows_secrets {
            secret.extend(self.in_any_text(text));
            secret.extend(self.messages.in_message(text));
            if let Some(span) = blamed {
                secret.extend(self.blamed_word(text, span));
            }
        }
        ranges::mask_and_escape(text, secret, 0..0).0
    }

    /// Masks and escapes the name of a file, which must stay on one line.
    pub fn file_name(&self, name: &str) -> String {
        self.message(name, None).replace('\n', "\\n")
    }

    /// Masks and escapes whole lines, and says where `marked`, a range of their source, ends up in them.
    pub fn quotation(&self, lines: &Span, marked: Range<usize>) -> (String, Range<usize>) {
        let start = lines.range.start;
        let secret = if self.shows_secrets {
            Vec::new()
        } else {
            self.in_lines(lines)
        };
        ranges::mask_and_escape(
            lines.bytes(),
            secret,
            marked.start - start..marked.end - start,
        )
    }

    fn in_lines(&self, lines: &Span) -> Ranges {
        let text = lines.bytes();
        let mut in_source = Vec::new();
        for (start, _) in ranges::lines(text) {
            in_source.extend(position::secret_part(
                &lines.source,
                lines.range.start + start,
                &self.secret_documents,
            ));
        }
        let mut secret = self.in_any_text(text);
        for (real, shadow) in &self.messages.texts {
            if real.bytes() == lines.source.bytes() {
                match shadow {
                    Some(shadow) => {
                        in_source.extend(align::differences(real.bytes(), shadow.bytes()))
                    }
                    None => secret.extend(align::unknown_words(text, &self.clear)),
                }
            }
        }
        secret.extend(within(&in_source, lines.range.clone()));
        secret
    }

    fn in_any_text(&self, text: &[u8]) -> Ranges {
        let mut secret = self.search().find(text, Fragments::All);
        secret.extend(urls::credentials(text));
        secret
    }

    fn blamed_word(&self, text: &[u8], span: &Span) -> Ranges {
        let quoted = [b"`", span.bytes(), b"`"].concat();
        if memmem::find(text, &quoted).is_none() {
            return Vec::new();
        }
        let part = position::secret_part(&span.source, span.range.start, &self.secret_documents);
        if !part.is_some_and(|part| part.contains(&span.range.start))
            || self.clear.holds(span.bytes())
        {
            return Vec::new();
        }
        memmem::find_iter(text, &quoted)
            .map(|at| at + 1..at + quoted.len() - 1)
            .collect()
    }
}

/// The ranges that start in `window`, counted from its start.
fn within(ranges: &[Range<usize>], window: Range<usize>) -> Ranges {
    let inside = ranges.iter().filter(|range| window.contains(&range.start));
    inside
        .map(|range| range.start - window.start..range.end - window.start)
        .collect()
}
