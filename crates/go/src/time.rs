//! An instant seen from a time zone, as Go's `time.Time`.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

#[derive(Clone, Debug, PartialEq)]
pub struct Time {
    pub instant: Timestamp,
    pub zone: Zone,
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
}

impl Time {
    /// Midnight at the start of year 1, which Go gives where it has no time.
    pub fn zero() -> Self {
        Self { instant: Timestamp::constant(-62_135_596_800, 0), zone: Zone::UTC }
    }

    /// The time that a clock in `zone` shows as `civil`.
    pub fn from_civil(civil: DateTime, zone: Zone) -> Option<Self> {
        let offset = match &zone {
            Zone::Fixed { offset, .. } => *offset,
            // In a gap or an overlap, Go takes the offset that holds when the reading is taken for UTC.
            Zone::Rules(rules) => {
                let guess = rules.to_offset(Offset::UTC.to_timestamp(civil).ok()?);
                rules.to_offset(guess.to_timestamp(civil).ok()?)
            }
        };
        Some(Self { instant: offset.to_timestamp(civil).ok()?, zone })
    }

    pub fn offset(&self) -> Offset {
        match &self.zone {
            Zone::Rules(rules) => rules.to_offset(self.instant),
            Zone::Fixed { offset, .. } => *offset,
        }
    }

    pub fn abbreviation(&self) -> String {
        match &self.zone {
            Zone::Rules(rules) => rules.to_offset_info(self.instant).abbreviation().to_owned(),
            Zone::Fixed { name, .. } => name.clone(),
        }
    }

    pub fn civil(&self) -> DateTime {
        self.offset().to_datetime(self.instant)
    }

    /// `None` outside the years -9999 to 9999.
    pub fn plus(&self, nanoseconds: i128) -> Option<Self> {
        let instant = Timestamp::from_nanosecond(self.instant.as_nanosecond() + nanoseconds).ok()?;
        Some(Self { instant, zone: self.zone.clone() })
    }

    /// Nanoseconds since `earlier`, held within what a duration can say.
    pub fn since(&self, earlier: &Self) -> i64 {
        (self.instant.as_nanosecond() - earlier.instant.as_nanosecond()).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}
