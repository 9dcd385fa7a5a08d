//! The dialects of file patterns that Helm and Flux use.
//!
//! None is gitignore's or `globset`'s: `**` may stand inside a name, a class may match `/`, and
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
    /// `[!a-z]` negates, and there are `**` and `{a,b}`.
    Extended,
    /// The `gobwas/glob` package. As `Extended`, but a class is either one range or a list, and the text before
    /// and after a lone `**` may overlap: `a/**/b` matches `a/b`.
    Gobwas,
    /// The `doublestar` package. `**` counts only as a whole name, for any number of folders, and `^` negates too.
    Doublestar,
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

impl Piece {
    fn literal(&self) -> Option<char> {
        let Self::Class(Class {
            ranges,
            negated: false,
        }) = self
        else {
            return None;
        };
        if let [(low, high)] = ranges[..] {
            (low == high).then_some(low)
        } else {
            None
        }
    }
}

fn single(c: char, negated: bool) -> Piece {
    Piece::Class(Class {
        ranges: vec![(c, c)],
        negated,
    })
}

fn doublestar_as_extended(pattern: &str) -> String {
    let mut names: Vec<_> = pattern.split('/').collect();
    names.dedup_by(|one, other| *one == "**" && *other == "**");
    let ends_deep = names.pop_if(|name| *name == "**").is_some();
    let mut extended = String::new();
    for name in &names {
        match *name {
            "**" => extended.push_str("{,**/}"),
            _ => extended += &(name.replace("**", "*").replace("[^", "[!") + "/"),
        }
    }
    if extended.ends_with('/') {
        extended.pop();
    }
    if ends_deep {
        extended.push_str(if names.is_empty() { "**" } else { "{,/**}" });
    }
    extended
}

const MAX_BRACES: usize = 100;
/// As long as a file's name can be.
const MAX_OVERLAP: usize = 255;

impl Glob {
    /// `None` if the pattern is malformed.
    pub fn new(pattern: &str, dialect: Dialect) -> Option<Self> {
        if dialect == Dialect::Doublestar {
            return Self::new(&doublestar_as_extended(pattern), Dialect::Extended);
        }
        Self::parse(&mut pattern.chars().peekable(), dialect, 0)
    }

    fn parse(rest: &mut Peekable<Chars>, dialect: Dialect, braces: usize) -> Option<Self> {
        let extended = dialect != Dialect::Standard;
        let mut pieces = Vec::new();
        while let Some(next) = rest.next_if(|c| braces == 0 || !matches!(c, ',' | '}')) {
            pieces.push(match next {
                '*' => Piece::Run {
                    crosses_folders: extended && rest.next_if_eq(&'*').is_some(),
                },
                '?' => single('/', true),
                '\\' => single(rest.next()?, false),
                '[' => Self::parse_class(rest, dialect)?,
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
        let glob = Self(pieces);
        Some(if dialect == Dialect::Gobwas {
            glob.with_overlaps()
        } else {
            glob
        })
    }

    fn with_overlaps(self) -> Self {
        let Some(at) = self.0.iter().position(|piece| {
            matches!(
                piece,
                Piece::Run {
                    crosses_folders: true
                }
            )
        }) else {
            return self;
        };
        let text = |pieces: &[Piece]| {
            pieces
                .iter()
                .map(Piece::literal)
                .collect::<Option<Vec<_>>>()
        };
        let Some((start, end)) = text(&self.0[..at]).zip(text(&self.0[at + 1..])) else {
            return self;
        };
        let shared =
            (1..=end.len().min(MAX_OVERLAP)).filter(|&length| start.ends_with(&end[..length]));
        let joined = |length| {
            Self(
                start
                    .iter()
                    .chain(&end[length..])
                    .map(|&c| single(c, false))
                    .collect(),
            )
        };
        Self(vec![Piece::OneOf(
            shared.map(joined).chain([self]).collect(),
        )])
    }

    fn parse_class(rest: &mut Peekable<Chars>, dialect: Dialect) -> Option<Piece> {
        let negated = rest
            .next_if_eq(&if dialect == Dialect::Standard {
                '^'
            } else {
                '!'
            })
            .is_some();
        let member = |rest: &mut Peekable<Chars>| match rest.next()? {
            '\\' => rest.next(),
            ']' => None,
            other => Some(other),
        };
        let mut ranges = Vec::new();
        while ranges.is_empty() || rest.next_if_eq(&']').is_none() {
            let low = member(rest)?;
            let is_range = (dialect != Dialect::Gobwas || ranges.is_empty())
                && rest.next_if_eq(&'-').is_some();
            let high = if is_range { member(rest)? } else { low };
            if dialect == Dialect::Gobwas && is_range && (high < low || rest.peek() != Some(&']')) {
                return None;
            }
            ranges.push((low, high));
        }
        Some(Piece::Class(Class { ranges, negated }))
    }

    pub fn matches(&self, name: &str) -> bool {
        // Most names fail at one of their ends.
        let ends = [
            self.0.first().zip(name.chars().next()),
            self.0.last().zip(name.chars().next_back()),
        ];
        if ends
            .iter()
            .flatten()
            .any(|(piece, c)| matches!(piece, Piece::Class(class) if !class.holds(*c)))
        {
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
                        reachable
                            .iter_mut()
                            .zip(after)
                            .for_each(|(any, this)| *any |= this);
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
        assert_eq!(
            ["d/a.yml", "d/e/a.yml", "d/a.xml"].map(|name| glob.matches(name)),
            [true, false, false]
        );
        assert!(Glob::new("[a", Dialect::Standard).is_none());
    }

    #[test]
    fn two_stars_stand_for_any_number_of_folders() {
        let paths = ["a.md", "ci", "ci/a.md", "x/ci/y/a.md", "cid/a.txt"];
        for (pattern, expected) in [
            ("**/*.md", [true, false, true, true, false]),
            ("ci/**", [false, true, true, false, false]),
            ("**/ci/**", [false, true, true, true, false]),
            ("c**/a.{txt,yml}", [false, false, false, false, true]),
            ("**", [true; 5]),
        ] {
            assert_eq!(
                paths.map(|path| Glob::new(pattern, Dialect::Doublestar)
                    .unwrap()
                    .matches(path)),
                expected,
                "{pattern}"
            );
        }
    }

    #[test]
    fn the_ways_of_gobwas() {
        let fitting = |pattern| {
            let glob = Glob::new(pattern, Dialect::Gobwas)?;
            Some(
                ["f/-", "f/a", "f/b", "f/d/a"]
                    .into_iter()
                    .filter(|name| glob.matches(name))
                    .collect::<Vec<_>>(),
            )
        };
        assert_eq!(fitting("f/**/a").unwrap(), ["f/a", "f/d/a"]);
        assert_eq!(fitting("f/**/?").unwrap(), ["f/d/a"]);
        assert_eq!(fitting("f/[1a-c]").unwrap(), ["f/-", "f/a"]);
        assert_eq!((fitting("f/[a-z0-9]"), fitting("f/[c-a]")), (None, None));
    }

    #[test]
    fn two_stars_and_braces() {
        let glob = Glob::new("d**.{ini,j[!x]on}", Dialect::Extended).unwrap();
        assert_eq!(
            ["d/e/a.ini", "d.json", "d.jxon"].map(|name| glob.matches(name)),
            [true, true, false]
        );
    }
}
