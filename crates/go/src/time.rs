//! An instant seen from a time zone, as Go's `time.Time`.

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const SECOND: i128 = crate::duration::SECOND as i128;

/// Its clock shows one of the years -9999 to 9999.
#[derive(Clone, Debug, PartialEq)]
pub struct Time {
    /// Nanoseconds since 1970. A `Timestamp` lacks the last day of 9999, which is the usual "never".
    instant: i128,
    zone: Zone,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Zone {
    Rules(TimeZone),
    /// What parsing a time with an offset or an unknown abbreviation gives. The name may be empty.
    Fixed {
        offset: Offset,
        name: String,
    },
}

impl Zone {
    pub const UTC: Self = Self::Rules(TimeZone::UTC);

    fn offset_at(&self, instant: i128) -> Offset {
        match self {
            Self::Rules(rules) => rules.to_offset(nearest(instant)),
            Self::Fixed { offset, .. } => *offset,
        }
    }
}

impl Time {
    /// Midnight at the start of year 1, which Go gives where it has no time.
    pub fn zero() -> Self {
        Self {
            instant: -62_135_596_800 * SECOND,
            zone: Zone::UTC,
        }
    }

    pub fn at(timestamp: Timestamp, zone: Zone) -> Self {
        Self {
            instant: timestamp.as_nanosecond(),
            zone,
        }
    }

    /// From nanoseconds since 1970.
    pub fn new(instant: i128, zone: Zone) -> Option<Self> {
        let time = Self { instant, zone };
        (reading(DateTime::MIN)..=reading(DateTime::MAX))
            .contains(&time.reading())
            .then_some(time)
    }

    /// The time that a clock in `zone` shows as `civil`.
    pub fn from_civil(civil: DateTime, zone: Zone) -> Option<Self> {
        // In a gap or an overlap, Go takes the offset that holds when the reading is taken for UTC.
        let instant_by =
            |guess| reading(civil) - i128::from(zone.offset_at(guess).seconds()) * SECOND;
        Self::new(instant_by(instant_by(reading(civil))), zone)
    }

    /// Nanoseconds since 1970.
    pub fn instant(&self) -> i128 {
        self.instant
    }

    /// Whole units since 1970.
    pub fn unix(&self, unit: i64) -> i64 {
        self.instant.div_euclid(unit.into()) as i64
    }

    pub fn zone(&self) -> Zone {
        self.zone.clone()
    }

    pub fn in_zone(&self, zone: Zone) -> Option<Self> {
        Self::new(self.instant, zone)
    }

    pub fn offset(&self) -> Offset {
        self.zone.offset_at(self.instant)
    }

    pub fn abbreviation(&self) -> String {
        match &self.zone {
            Zone::Rules(rules) => rules
                .to_offset_info(nearest(self.instant))
                .abbreviation()
                .to_owned(),
            Zone::Fixed { name, .. } => name.clone(),
        }
    }

    pub fn civil(&self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_nanos_i128(self.reading()))
    }

    pub fn plus(&self, nanoseconds: i128) -> Option<Self> {
        Self::new(self.instant + nanoseconds, self.zone())
    }

    /// Nanoseconds since `earlier`, held within what a duration can say.
    pub fn since(&self, earlier: &Self) -> i64 {
        (self.instant - earlier.instant).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    fn reading(&self) -> i128 {
        self.instant + i128::from(self.offset().seconds()) * SECOND
    }
}

/// The nanoseconds since the same clock showed 1970.
fn reading(civil: DateTime) -> i128 {
    civil.duration_since(EPOCH).as_nanos()
}

/// For looking up a zone's rules.
fn nearest(instant: i128) -> Timestamp {
    let held = instant.clamp(
        Timestamp::MIN.as_nanosecond(),
        Timestamp::MAX.as_nanosecond(),
    );
    Timestamp::from_nanosecond(held).unwrap_or_default()
}
