//! The schedule of a CronJob.

use std::ops::RangeInclusive;

const WORDS: [&str; 7] = ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly"];

/// Each column's numbers, and the names that stand for them in order.
const COLUMNS: [(RangeInclusive<u64>, &str); 5] = [
    (0..=59, ""),
    (0..=23, ""),
    (1..=31, ""),
    (1..=12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    (0..=6, "sun mon tue wed thu fri sat"),
];

pub(super) fn is_valid(schedule: &str) -> bool {
    if let Some(period) = schedule.strip_prefix("@every ") {
        return go::duration::parse(period).is_some();
    }
    if let Some(word) = schedule.strip_prefix('@') {
        return WORDS.contains(&word);
    }
    let columns: Vec<_> = schedule.split_whitespace().collect();
    columns.len() == COLUMNS.len()
        && columns.iter().zip(&COLUMNS).all(|(column, (numbers, names))| {
            let mut terms = column.split(',').filter(|term| !term.is_empty());
            terms.all(|term| is_term(term, numbers, names))
        })
}

/// `*`, `5` or `1-5`, with an optional `/STEP`.
fn is_term(term: &str, numbers: &RangeInclusive<u64>, names: &str) -> bool {
    let (range, step) = term.split_once('/').unwrap_or((term, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let number = |text: &str| {
        let named = names.split_whitespace().zip(numbers.clone()).find(|(name, _)| name.eq_ignore_ascii_case(text));
        named.map(|(_, number)| number).or(text.parse().ok()).filter(|number| numbers.contains(number))
    };
    let is_range = matches!(first, "*" | "?") || number(first).zip(number(last)).is_some_and(|(first, last)| first <= last);
    is_range && step.parse::<u64>().is_ok_and(|step| step > 0)
}
