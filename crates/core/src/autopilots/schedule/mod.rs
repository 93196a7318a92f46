//! When a schedule fires: five cron fields, read on the clocks of a time zone. Pure.
//!
//! On the night that the clocks change, a time of day still comes exactly once. One that they skip
//! comes as much later as they jumped, and one that they repeat comes the first time. A schedule for
//! every hour has no time of day, and keeps its pace in real time.

mod field;
mod sentence;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::{AmbiguousOffset, TimeZone};
use muster_api::{SchedulePreview, ScheduleQuery, Timestamp};

use self::field::{DAYS, Field, HOURS, MINUTES, MONTHS, WEEKDAYS};
use crate::{Error, Result, input};

const EXPRESSION_CHARS: usize = 200;
/// The weekdays of the calendar repeat within this many days, across a skipped leap year too.
const HORIZON_DAYS: usize = 41 * 366;
const PREVIEWED: usize = 5;

#[derive(Debug, Clone)]
pub(super) struct Schedule {
    /// With single spaces.
    pub expression: String,
    minutes: Field,
    hours: Field,
    days: Field,
    months: Field,
    weekdays: Field,
    zone: TimeZone,
}

pub fn preview(query: &ScheduleQuery) -> Result<SchedulePreview> {
    let schedule = Schedule::parse(&query.cron_expression, query.timezone.as_deref().unwrap_or_default())?;
    let times = std::iter::successors(schedule.after(Timestamp::now()), |last| schedule.after(*last));
    Ok(SchedulePreview { sentence: schedule.sentence(), next_times: times.take(PREVIEWED).collect() })
}

impl Schedule {
    /// An empty `zone` is UTC.
    pub fn parse(expression: &str, zone: &str) -> Result<Self> {
        let zone = time_zone(zone)?;
        let expression = input::line("cron_expression", expression, EXPRESSION_CHARS)?;
        let words: Vec<&str> = spelt_out(&expression).split_whitespace().collect();
        let [minutes, hours, days, months, weekdays] = words[..] else {
            return Err(Error::invalid(format_args!(
                "cron_expression needs five fields, not {}",
                words.len()
            ))
            .hint("They are minute, hour, day of the month, month and weekday, as in `0 9 * * mon-fri`."));
        };
        let schedule = Self {
            expression: words.join(" "),
            minutes: MINUTES.parse(minutes)?,
            hours: HOURS.parse(hours)?,
            days: DAYS.parse(days)?,
            months: MONTHS.parse(months)?,
            weekdays: WEEKDAYS.parse(weekdays)?,
            zone,
        };
        if schedule.days_from(Date::constant(2000, 1, 1)).next().is_none() {
            return Err(Error::invalid("cron_expression names a day that its months do not have"));
        }
        Ok(schedule)
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// The day that the zone's clocks show at `time`.
    pub fn date_of(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time.into()).date()
    }

    /// The first occurrence that is later than `time`.
    pub fn after(&self, time: Timestamp) -> Option<Timestamp> {
        // A change of the clocks at midnight can put a day's occurrence among those of the next.
        let days = self.days_from(self.date_of(time).yesterday().ok()?);
        let earliest = days.filter_map(|day| self.occurrences_on(day).filter(|it| *it > time).min());
        earliest.take(2).min()
    }

    fn days_from(&self, first: Date) -> impl Iterator<Item = Date> {
        first.series(1.day()).take(HORIZON_DAYS).filter(|day| self.includes(*day))
    }

    fn includes(&self, day: Date) -> bool {
        let by_date = self.days.has(day.day());
        let by_weekday = self.weekdays.has(day.weekday().to_sunday_zero_offset());
        self.months.has(day.month())
            && if self.takes_either_day() { by_date || by_weekday } else { by_date && by_weekday }
    }

    /// Cron's rule: if both day fields are spelt out, either is enough.
    fn takes_either_day(&self) -> bool {
        !self.days.is_starred && !self.weekdays.is_starred
    }

    fn occurrences_on(&self, day: Date) -> impl Iterator<Item = Timestamp> {
        let hourly = self.hours.is_full;
        let times = self
            .hours
            .values()
            .flat_map(move |hour| self.minutes.values().map(move |minute| day.at(hour, minute, 0, 0)));
        times.flat_map(move |time| {
            let offsets = match self.zone.to_ambiguous_timestamp(time).offset() {
                AmbiguousOffset::Unambiguous { offset } => [Some(offset), None],
                AmbiguousOffset::Gap { before, .. } => [(!hourly).then_some(before), None],
                AmbiguousOffset::Fold { before, after } => [Some(before), hourly.then_some(after)],
            };
            offsets
                .into_iter()
                .flatten()
                .filter_map(move |offset| offset.to_timestamp(time).ok())
                .map(Timestamp::from)
        })
    }
}

fn spelt_out(expression: &str) -> &str {
    match expression.to_lowercase().as_str() {
        "@hourly" => "0 * * * *",
        "@daily" | "@midnight" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        "@yearly" | "@annually" => "0 0 1 1 *",
        _ => expression,
    }
}

fn time_zone(name: &str) -> Result<TimeZone> {
    let name = name.trim();
    if name.is_empty() || name.eq_ignore_ascii_case("utc") {
        return Ok(TimeZone::UTC);
    }
    TimeZone::get(name).ok().filter(|zone| zone.iana_name().is_some()).ok_or_else(|| {
        Error::invalid(format_args!(
            "timezone must be a name such as Europe/Berlin, not {:?}",
            input::clip(name, 40)
        ))
    })
}

#[cfg(test)]
mod tests;
