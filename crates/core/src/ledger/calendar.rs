//! Days as they fall in a time zone.

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use muster_api::{BudgetPeriod, Timestamp, UsageQuery, WeekQuery};

use super::Cursor;
use crate::{Error, Result, input};

const MAX_DAYS: i32 = 366;

/// Consecutive days.
#[derive(Debug, Clone)]
pub(super) struct Days {
    pub zone: TimeZone,
    pub first: Date,
    pub last: Date,
    /// When each begins, and then when the last one ends.
    bounds: Vec<Timestamp>,
}

impl Days {
    pub fn of(query: &UsageQuery) -> Result<Self> {
        let zone = zone(query.timezone.as_deref())?;
        let last = date("to", query.to.as_ref())?.unwrap_or_else(|| today(&zone));
        let first = date("from", query.from.as_ref())?.unwrap_or_else(|| last.saturating_sub(29.days()));
        if first > last {
            return Err(Error::invalid(format_args!("from ({first}) must not be after to ({last})")));
        }
        input::within("the number of days between from and to", (last - first).get_days() + 1, 1..=MAX_DAYS)?;
        Self::new(zone, first, last)
    }

    pub fn week(query: &WeekQuery) -> Result<Self> {
        let zone = zone(query.timezone.as_deref())?;
        let first = monday(date("date", query.date.as_ref())?.unwrap_or_else(|| today(&zone)));
        Self::new(zone, first, first.saturating_add(6.days()))
    }

    pub fn week_before(&self) -> Result<Self> {
        Self::new(self.zone.clone(), self.first.saturating_sub(7.days()), self.first.saturating_sub(1.day()))
    }

    fn new(zone: TimeZone, first: Date, last: Date) -> Result<Self> {
        let after = last.saturating_add(1.day());
        let days = first.series(1.day()).take_while(|day| *day <= after);
        let bounds = days.map(|day| start(day, &zone)).collect::<Result<_>>()?;
        Ok(Self { zone, first, last, bounds })
    }

    pub fn dates(&self) -> impl Iterator<Item = Date> {
        self.first.series(1.day()).take(self.bounds.len() - 1)
    }

    /// Which of the days, from 0, holds a time that [`Self::cursor`] lets through.
    pub fn place_of(&self, time: Timestamp) -> usize {
        self.bounds.partition_point(|start| *start <= time) - 1
    }

    pub fn cursor(&self, query: &UsageQuery) -> Cursor {
        let all = Cursor::between(self.bounds[0], self.bounds[self.bounds.len() - 1]);
        Cursor { agent: query.agent_id, project: query.project_id, user: query.user_id, ..all }
    }
}

/// When the day, week or month that holds `time` begins and ends.
pub(crate) fn utc_period(period: BudgetPeriod, time: Timestamp) -> Result<(Timestamp, Timestamp)> {
    let day = TimeZone::UTC.to_datetime(time.into()).date();
    let (first, length) = match period {
        BudgetPeriod::Day => (day, 1.day()),
        BudgetPeriod::Week => (monday(day), 7.days()),
        BudgetPeriod::Month => (day.first_of_month(), 1.month()),
    };
    Ok((start(first, &TimeZone::UTC)?, start(first.saturating_add(length), &TimeZone::UTC)?))
}

fn zone(name: Option<&str>) -> Result<TimeZone> {
    let Some(name) = name.map(str::trim).filter(|name| !name.is_empty()) else { return Ok(TimeZone::UTC) };
    TimeZone::get(name).map_err(|_| {
        Error::invalid(format_args!(
            "timezone must be a name such as Europe/Paris, not {:?}",
            input::clip(name, 40)
        ))
    })
}

fn date(field: &str, text: Option<&String>) -> Result<Option<Date>> {
    input::date(field, text.cloned())?.map(|date| date.parse().map_err(Error::internal)).transpose()
}

fn today(zone: &TimeZone) -> Date {
    zone.to_datetime(Timestamp::now().into()).date()
}

fn monday(day: Date) -> Date {
    day.saturating_sub(day.weekday().to_monday_zero_offset().days())
}

fn start(day: Date, zone: &TimeZone) -> Result<Timestamp> {
    let start = zone.to_timestamp(day.at(0, 0, 0, 0));
    start.map(Timestamp::from).map_err(|_| Error::invalid(format_args!("{day} is too far away")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> Timestamp {
        input::time("time", time).unwrap()
    }

    #[test]
    fn a_day_on_which_the_clocks_change_has_its_true_length() {
        let query = UsageQuery {
            from: Some("2030-03-30".into()),
            to: Some("2030-04-01".into()),
            timezone: Some("europe/paris".into()),
            ..UsageQuery::default()
        };
        let days = Days::of(&query).unwrap();
        let times =
            ["2030-03-30T22:59:59Z", "2030-03-30T23:00:00Z", "2030-03-31T21:59:59Z", "2030-03-31T22:00:00Z"];
        assert_eq!(times.map(|time| days.place_of(at(time))), [0, 1, 1, 2]);
    }

    #[test]
    fn periods_follow_the_calendar() {
        let of = |period| utc_period(period, at("2032-02-29T23:59:59Z")).unwrap();
        assert_eq!(of(BudgetPeriod::Day), (at("2032-02-29T00:00:00Z"), at("2032-03-01T00:00:00Z")));
        assert_eq!(of(BudgetPeriod::Week), (at("2032-02-23T00:00:00Z"), at("2032-03-01T00:00:00Z")));
        assert_eq!(of(BudgetPeriod::Month), (at("2032-02-01T00:00:00Z"), at("2032-03-01T00:00:00Z")));
    }
}
