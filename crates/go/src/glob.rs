//! The two dialects of file patterns that Helm uses.
//!
//! Neither is gitignore's or `globset`'s: `**` may stand inside a name, a class may match `/`, and
//! each negates a class in its own way. Matching tracks the set of reachable positions, so no
//! pattern takes exponential time.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Debug)]
pub struct Glob(Vec<Piece>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Go's `path.Match`: `*`, `?`, `[a-z]`, `[^a-z]`.
    Standard,
    /// The `gobwas/glob` package: `[!a-z]` negates, and there are `**` and `{a,b}`.
    Extended,
}

#[derive(Debug)]
enum Piece {
    Class(Class),
    Run { crosses_folders: bool },
    OneOf(Vec<Glob>),
}

#[derive(Debug)]
struct Class {
    ranges: Vec<(char, char)>,
    negated: bool,
}

impl Class {
    fn holds(&self, c: char) -> bool {
        self.ranges.iter().any(|&(low, high)| low <= c && c <= high) != self.negated
    }
}

const MAX_BRACES: usize = 100;

impl Glob {
    /// `None` if the pattern is malformed.
    pub fn new(pattern: &str, dialect: Dialect) -> Option<Self> {
        Self::parse(&mut pattern.chars().peekable(), dialect, 0)
    }

    fn parse(rest: &mut Peekable<Chars>, dialect: Dialect, braces: usize) -> Option<Self> {
        let extended = dialect == Dialect::Extended;
        let single = |c, negated| Piece::Class(Class { ranges: vec![(c, c)], negated });
        let mut pieces = Vec::new();
        while let Some(next) = rest.next_if(|c| braces == 0 || !matches!(c, ',' | '}')) {
            pieces.push(match next {
                '*' => Piece::Run { crosses_folders: extended && rest.next_if_eq(&'*').is_some() },
                '?' => single('/', true),
                '\\' => single(rest.next()?, false),
                '[' => Self::parse_class(rest, if extended { '!' } else { '^' })?,
                '{' if extended && braces < MAX_BRACES => {
                    let mut choices = vec![Self::parse(rest, dialect, braces + 1)?];
                    while rest.next() == Some(',') {
                        choices.push(Self::parse(rest, dialect, braces + 1)?);
                    }
                    Piece::OneOf(choices)
                }
                literal => single(literal, false),
            });
        }
        Some(Self(pieces))
    }

    fn parse_class(rest: &mut Peekable<Chars>, negation: char) -> Option<Piece> {
        let negated = rest.next_if_eq(&negation).is_some();
        let member = |rest: &mut Peekable<Chars>| match rest.next()? {
            '\\' => rest.next(),
            ']' => None,
            other => Some(other),
        };
        let mut ranges = Vec::new();
        while ranges.is_empty() || rest.next_if_eq(&']').is_none() {
            let low = member(rest)?;
            ranges.push((low, if rest.next_if_eq(&'-').is_some() { member(rest)? } else { low }));
        }
        Some(Piece::Class(Class { ranges, negated }))
    }

    pub fn matches(&self, name: &str) -> bool {
        // Most names fail at one of their ends.
        let ends = [self.0.first().zip(name.chars().next()), self.0.last().zip(name.chars().next_back())];
        if ends.iter().flatten().any(|(piece, c)| matches!(piece, Piece::Class(class) if !class.holds(*c))) {
            return false;
        }
        let name: Vec<char> = name.chars().collect();
        let mut reachable = vec![false; name.len() + 1];
        reachable[0] = true;
        self.advance(&name, &mut reachable);
        reachable[name.len()]
    }

    fn advance(&self, name: &[char], reachable: &mut [bool]) {
        for piece in &self.0 {
            match piece {
                Piece::Class(class) => {
                    for (at, c) in name.iter().enumerate().rev() {
                        reachable[at + 1] = reachable[at] && class.holds(*c);
                    }
                    reachable[0] = false;
                    if !reachable.contains(&true) {
                        return;
                    }
                }
                Piece::Run { crosses_folders } => {
                    for (at, &c) in name.iter().enumerate() {
                        reachable[at + 1] |= reachable[at] && (*crosses_folders || c != '/');
                    }
                }
                Piece::OneOf(choices) => {
                    let before = reachable.to_vec();
                    reachable.fill(false);
                    for choice in choices {
                        let mut after = before.clone();
                        choice.advance(name, &mut after);
                        reachable.iter_mut().zip(after).for_each(|(any, this)| *any |= this);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_in_its_folder() {
        let glob = Glob::new("d/*.[^a-x]ml", Dialect::Standard).unwrap();
        assert_eq!(["d/a.yml", "d/e/a.yml", "d/a.xml"].map(|name| glob.matches(name)), [true, false, false]);
        assert!(Glob::new("[a", Dialect::Standard).is_none());
    }

    #[test]
    fn two_stars_and_braces() {
        let glob = Glob::new("d**.{ini,j[!x]on}", Dialect::Extended).unwrap();
        assert_eq!(["d/e/a.ini", "d.json", "d.jxon"].map(|name| glob.matches(name)), [true, true, false]);
    }
}
