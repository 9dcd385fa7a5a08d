//! Finds a field among an owner's own values by its looks.
//!
//! Library charts pass values around as text, with `toYaml` and `fromYaml`, and that loses their origins.

use base::Span;
use yaml::Node;

/// The key of the one field whose way ends in the most of these `keys`. A single key tells too little, unless the key
/// or its value is the very text at `fault`.
pub fn like_field(owner: &Node, keys: &[String], fault: &Span) -> Option<Span> {
    let mut search = Search {
        keys,
        fault: String::from_utf8_lossy(fault.bytes())
            .trim_matches(['"', '\''])
            .into(),
        way: Vec::new(),
        found: Vec::new(),
    };
    search.visit(owner.get("spec")?);
    search
        .found
        .sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    match &search.found[..] {
        [(best, _), (next, _), ..] if best == next => None,
        [(score, key), ..] if *score >= 2 => Some(key.span.clone()),
        _ => None,
    }
}

struct Search<'a> {
    keys: &'a [String],
    fault: String,
    way: Vec<&'a str>,
    found: Vec<(usize, &'a Node)>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, node: &'a Node) {
        for item in node.items().unwrap_or_default() {
            self.visit(item);
        }
        if !node.is_map() {
            return;
        }
        for (key, value) in node.entries().unwrap_or_default() {
            self.way.push(key.text().unwrap_or_default());
            let pairs = self.way.iter().rev().zip(self.keys.iter().rev());
            let shared = pairs.take_while(|(own, wanted)| own == wanted).count();
            let has_text = [key, value].iter().any(|it| it.text() == Some(&self.fault));
            if shared > 0 && (has_text || value.text().is_none()) {
                self.found.push((shared + usize::from(has_text), key));
            }
            self.visit(value);
            self.way.pop();
        }
    }
}
