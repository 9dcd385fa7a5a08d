//! Version ranges: `>=1.2 <2 || ^3.x`.

use super::Version;

/// Alternatives, each a list of terms that must all hold.
#[derive(Debug)]
pub struct Range(Vec<Vec<Term>>);

#[derive(Debug)]
struct Term {
    operator: Operator,
    /// Zero in the places that were left out or are wildcards.
    version: Version,
    /// How many of the three numbers were given.
    given: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
    ("=", Operator::Equal),
];

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||")
            .map(parse_terms)
            .collect::<Option<_>>()
            .map(Self)
    }

    /// A prerelease passes only an alternative that mentions one, hence the common `>=1.19-0`.
    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|terms| {
            let may_pass = version.prerelease.is_empty()
                || terms.iter().any(|term| !term.version.prerelease.is_empty());
            may_pass && terms.iter().all(|term| term.holds_for(version))
        })
    }
}

fn parse_terms(text: &str) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    let mut rest = text.trim_ascii();
    loop {
        let (sign, operator) = OPERATORS
            .into_iter()
            .find(|(sign, _)| rest.starts_with(sign))
            .unwrap_or(("", Operator::Equal));
        let (mut term, mut after) = Term::parse(operator, &rest[sign.len()..])?;
        let hyphen = after
            .trim_ascii_start()
            .strip_prefix('-')
            .filter(|upper| upper.starts_with([' ', '\t']));
        if let (Some(upper), "") = (hyphen, sign) {
            terms.push(Term {
                operator: Operator::AtLeast,
                ..term
            });
            (term, after) = Term::parse(Operator::AtMost, upper)?;
        }
        terms.push(term);
        if after.is_empty() {
            return Some(terms);
        }
        let after = after.trim_ascii_start();
        rest = after.strip_prefix(',').unwrap_or(after).trim_ascii_start();
    }
}

impl Term {
    fn parse(operator: Operator, text: &str) -> Option<(Self, &str)> {
        let text = text.trim_ascii_start();
        let (word, rest) = text.split_at(
            text.find(|c: char| c == ',' || c.is_ascii_whitespace())
                .unwrap_or(text.len()),
        );
        let (numbers, mut version) = Version::split_labels(word)?;
        let mut given = 0;
        for (place, part) in numbers.split('.').enumerate() {
            let number = version.numbers.get_mut(place)?;
            if !matches!(part, "x" | "X" | "*") {
                let value = part.parse().ok()?;
                if given == place {
                    (*number, given) = (value, place + 1);
                }
            }
        }
        Some((
            Self {
                operator,
                version,
                given,
            },
            rest,
        ))
    }

    fn holds_for(&self, candidate: &Version) -> bool {
        let order = candidate.compare(&self.version);
        let leading = |count: usize| candidate.numbers[..count].cmp(&self.version.numbers[..count]);
        let partial = matches!(self.given, 1 | 2);
        match self.operator {
            Operator::Below => order.is_lt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Above if partial => leading(self.given).is_gt(),
            Operator::Above => order.is_gt(),
            Operator::AtMost if self.given == 3 => order.is_le(),
            Operator::AtMost => leading(if partial { self.given } else { 2 }).is_le(),
            Operator::NotEqual if partial => {
                leading(self.given).is_ne()
                    || self.given == 2 && candidate.prerelease != self.version.prerelease
            }
            Operator::NotEqual => order.is_ne(),
            Operator::Equal if self.given == 3 => order.is_eq(),
            Operator::Equal | Operator::Tilde => {
                let is_anything = !partial && self.version.numbers == [0; 3];
                order.is_ge() && (is_anything || leading(self.given.min(2)).is_eq())
            }
            Operator::Caret => {
                let first_nonzero = self.version.numbers.iter().position(|&number| number > 0);
                order.is_ge()
                    && leading(
                        first_nonzero.map_or(if partial { self.given } else { 3 }, |at| at + 1),
                    )
                    .is_eq()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_at_its_edges() {
        let cases = [
            (">=1.19", "1.19.0", "v1.24.3-gke.100"),
            (">=1.19-0", "v1.24.3-gke.100", "1.18.9"),
            ("> 1.2", "1.3.0", "1.2.9"),
            ("<=1.x", "1.9.9", "2.0.0"),
            ("~1.2.3", "1.2.9", "1.3.0"),
            ("^0.2.3", "0.2.9", "0.3.0"),
            ("^1.2", "1.9.0", "2.0.0"),
            ("!=1.2", "1.3.0", "1.2.5"),
            ("1.2 - 1.4", "1.4.9", "1.5.0"),
            (">1, <3 || 5.*", "5.1.0", "4.0.0"),
            ("*", "7.0.0", "7.0.0-rc"),
        ];
        for (range, inside, outside) in cases {
            let contains = |version| {
                Range::parse(range)
                    .unwrap()
                    .contains(&Version::parse(version).unwrap())
            };
            assert!(contains(inside) && !contains(outside), "{range}");
        }
    }

    #[test]
    fn malformed_ranges() {
        for text in ["", "latest", ">=1,", "1 ||", "==1", ">=1<2"] {
            assert!(Range::parse(text).is_none(), "{text}");
        }
    }
}
