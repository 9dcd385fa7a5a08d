//! Reads a time in a layout.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::{Field, Item, MONTHS, Padding, WEEKDAYS, items};
use crate::time::{Time, Zone};

/// A time that names no zone is in `local`. What the layout leaves out is that of January 1 of year 0.
pub fn parse(layout: &str, text: &str, local: &Zone) -> Option<Time> {
    let mut reading = Reading {
        rest: text,
        ..Reading::default()
    };
    let mut items = items(layout).peekable();
    while let Some(item) = items.next() {
        match item {
            Item::Literal(' ') => {
                while items.next_if_eq(&Item::Literal(' ')).is_some() {}
                let trimmed = reading.rest.trim_start_matches(' ');
                reading.rest =
                    (reading.rest.is_empty() || trimmed != reading.rest).then_some(trimmed)?;
            }
            Item::Number(Field::Second, _) if !matches!(items.peek(), Some(Item::Fraction(_))) => {
                reading.item(item)?;
                reading.item(Item::Fraction(".9"))?;
            }
            _ => reading.item(item)?,
        }
    }
    reading.rest.is_empty().then(|| reading.finish(local))?
}

#[derive(Default)]
struct Reading<'a> {
    rest: &'a str,
    year: i16,
    month: Option<i8>,
    day: Option<i8>,
    day_of_year: Option<i16>,
    clock: [i8; 3],
    nanosecond: i32,
    afternoon: Option<bool>,
    offset: Option<i32>,
    zone_name: &'a str,
}

impl<'a> Reading<'a> {
    fn item(&mut self, item: Item) -> Option<()> {
        match item {
            Item::Literal(c) => self.rest = self.rest.strip_prefix(c)?,
            Item::Number(field, padding) => self.number(field, padding)?,
            Item::MonthName { short } => self.month = Some(self.name(&MONTHS, short)? as i8 + 1),
            Item::WeekdayName { short } => drop(self.name(&WEEKDAYS, short)?),
            Item::Meridiem(words) => {
                let word = self.take(2)?;
                self.afternoon = Some(words.iter().position(|known| *known == word)? == 1);
            }
            Item::ZoneName if self.rest.starts_with("UTC") => self.zone_name = self.take(3)?,
            Item::ZoneName if let Some((name, _)) = gmt_offset(self.rest) => {
                self.zone_name = self.take(name.len())?
            }
            Item::ZoneName => {
                let letters = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
                let signed = self
                    .rest
                    .strip_prefix(['+', '-'])
                    .map(|rest| 1 + count_digits(rest));
                self.zone_name =
                    self.take(signed.or((3..=5).contains(&letters).then_some(letters))?)?;
            }
            Item::Offset(pattern) if pattern.starts_with('Z') && self.rest.starts_with('Z') => {
                (self.rest, self.zone_name) = (&self.rest[1..], "UTC");
            }
            Item::Offset(pattern) => {
                let sign = [("+", 1), ("-", -1)]
                    .into_iter()
                    .find(|(sign, _)| self.rest.starts_with(sign))?
                    .1;
                self.take(1)?;
                let mut seconds = 0;
                for (unit, most) in [(3600, 24), (60, 60), (1, 60)]
                    .into_iter()
                    .take(pattern.replace(':', "").len() / 2)
                {
                    if unit < 3600 && pattern.contains(':') {
                        self.item(Item::Literal(':'))?;
                    }
                    seconds += unit * self.digits(2, 2).filter(|amount| *amount <= most)?;
                }
                self.offset = Some(sign * seconds);
            }
            Item::Fraction(pattern) => {
                let found = self.rest.strip_prefix(['.', ',']).map_or(0, count_digits);
                let length = if pattern.ends_with('0') {
                    pattern.len() - 1
                } else {
                    found
                };
                if length > 0 {
                    let digits = &self.take((length <= found).then_some(length + 1)?)?[1..];
                    self.nanosecond = format!("{digits:0<9.9}").parse().ok()?;
                }
            }
        }
        Some(())
    }

    fn number(&mut self, field: Field, padding: Padding) -> Option<()> {
        let value = match padding {
            Padding::Zeros(width) if field != Field::Hour => self.digits(width, width),
            Padding::Spaces(width) => {
                (1..width)
                    .for_each(|_| self.rest = self.rest.strip_prefix(' ').unwrap_or(self.rest));
                self.digits(1, width)
            }
            _ => self.digits(1, 2),
        }? as i16;
        match field {
            Field::Year => self.year = value,
            Field::YearOfCentury => self.year = value + if value >= 69 { 1900 } else { 2000 },
            Field::Month if value > 12 => return None,
            Field::Month => self.month = Some(value as i8),
            Field::Day => self.day = Some(value as i8),
            Field::DayOfYear => self.day_of_year = Some(value),
            Field::Hour12 if value > 12 => return None,
            Field::Hour | Field::Hour12 => self.clock[0] = value as i8,
            Field::Minute => self.clock[1] = value as i8,
            Field::Second => self.clock[2] = value as i8,
        }
        Some(())
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i32> {
        let length = count_digits(self.rest).min(most);
        self.take(length).filter(|_| length >= least)?.parse().ok()
    }

    fn name(&mut self, names: &[&str], short: bool) -> Option<usize> {
        let length = |name: &str| if short { 3 } else { name.len() };
        let fits = |name: &&str| {
            self.rest
                .get(..length(name))
                .is_some_and(|t| t.eq_ignore_ascii_case(&name[..t.len()]))
        };
        let index = names.iter().position(fits)?;
        self.take(length(names[index])).map(|_| index)
    }

    fn finish(self, local: &Zone) -> Option<Time> {
        let mut date = Date::new(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok()?;
        if let Some(day_of_year) = self.day_of_year {
            date = date.with().day_of_year(day_of_year).build().ok()?;
            if self.month.is_some_and(|month| month != date.month())
                || self.day.is_some_and(|day| day != date.day())
            {
                return None;
            }
        }
        let hour = match (self.afternoon, self.clock[0]) {
            (Some(true), hour @ ..12) => hour + 12,
            (Some(false), 12) => 0,
            (_, hour) => hour,
        };
        let clock =
            jiff::civil::Time::new(hour, self.clock[1], self.clock[2], self.nanosecond).ok()?;
        let civil = DateTime::from_parts(date, clock);
        if self.zone_name == "UTC" {
            return Time::from_civil(civil, Zone::UTC);
        }
        let here = Time::from_civil(civil, local.clone())?;
        let is_local = self
            .offset
            .is_none_or(|offset| offset == here.offset().seconds())
            && (self.zone_name.is_empty() || self.zone_name == here.abbreviation());
        if is_local {
            return Some(here);
        }
        if let Some((name, offset)) = gmt_offset(self.zone_name).filter(|_| self.offset.is_none()) {
            // Go takes the reading for UTC here, and only shows it in the zone.
            return Time::from_civil(civil, Zone::UTC)?.in_zone(Zone::Fixed {
                offset,
                name: name.to_owned(),
            });
        }
        // Go knows no abbreviation but the local ones, and takes any other for an offset of zero.
        let offset = Offset::from_seconds(self.offset.unwrap_or(0)).ok()?;
        Time::from_civil(
            civil,
            Zone::Fixed {
                offset,
                name: self.zone_name.to_owned(),
            },
        )
    }
}

/// A name such as `GMT+3` at the start of `text`.
fn gmt_offset(text: &str) -> Option<(&str, Offset)> {
    let digits = text.strip_prefix("GMT")?.strip_prefix(['+', '-'])?;
    let name = &text[.."GMT+".len() + count_digits(digits)];
    let hours = name["GMT".len()..]
        .parse()
        .ok()
        .filter(|hours| (-23..=23).contains(hours))?;
    Some((name, Offset::from_hours(hours).ok()?))
}

fn count_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}
