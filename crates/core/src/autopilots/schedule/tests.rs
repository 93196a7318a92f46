use std::time::Duration;

use muster_testkit::fuzz::mutated;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;

/// With changes of an hour, of half an hour and at midnight, and with none.
const ZONES: &[&str] = &[
    "Europe/Berlin",
    "America/New_York",
    "Australia/Lord_Howe",
    "America/Santiago",
    "Asia/Kathmandu",
    "UTC",
];
const MINUTE: Duration = Duration::from_secs(60);

fn at(time: &str) -> Timestamp {
    time.parse::<jiff::Timestamp>().unwrap().into()
}

fn following(schedule: &Schedule, start: Timestamp) -> impl Iterator<Item = Timestamp> {
    std::iter::successors(schedule.after(start), |last| schedule.after(*last))
}

#[track_caller]
fn fires(expression: &str, zone: &str, start: &str, expected: &[&str]) {
    let schedule = Schedule::parse(expression, zone).unwrap();
    let times: Vec<_> = following(&schedule, at(start)).take(expected.len()).collect();
    assert_eq!(times, expected.iter().map(|time| at(time)).collect::<Vec<_>>());
}

/// Noon UTC, two days before one of the zone's next changes of the clocks.
fn before_a_change(zone: &str, number: usize) -> Timestamp {
    let start = jiff::Timestamp::from(at("2030-01-01T00:00Z"));
    let change = time_zone(zone).unwrap().following(start).nth(number).map_or(start, |it| it.timestamp());
    at(&format!("{}T12:00Z", TimeZone::UTC.to_datetime(change).date() - 2.days()))
}

#[test]
fn a_time_that_the_clocks_skip_or_repeat_comes_once() {
    let spring = ["2030-03-30T02:30+01", "2030-03-31T03:30+02", "2030-04-01T02:30+02"];
    fires("30 2 * * *", "Europe/Berlin", "2030-03-30T00:00Z", &spring);
    let autumn = ["2030-10-26T02:30+02", "2030-10-27T02:30+02", "2030-10-28T02:30+01"];
    fires("30 2 * * *", "Europe/Berlin", "2030-10-26T00:00Z", &autumn);
    fires(
        "30 2,3 * * *",
        "Europe/Berlin",
        "2030-03-31T00:00Z",
        &["2030-03-31T03:30+02", "2030-04-01T02:30+02"],
    );
}

#[test]
fn days_are_read_as_cron_reads_them() {
    fires(
        "0 0 13 * FRI",
        "",
        "2030-01-10T12:00Z",
        &["2030-01-11T00:00Z", "2030-01-13T00:00Z", "2030-01-18T00:00Z"],
    );
    fires("0 0 * * sat-Sunday", "", "2030-01-10T12:00Z", &["2030-01-12T00:00Z", "2030-01-13T00:00Z"]);
    fires("0 0 * * 7", "", "2030-01-10T12:00Z", &["2030-01-13T00:00Z"]);
    fires("0 0 31 * *", "", "2030-01-31T00:00Z", &["2030-03-31T00:00Z"]);
    fires("0 0 29 feb *", "", "2096-03-01T00:00Z", &["2104-02-29T00:00Z"]);
    fires("\u{feff} @Daily\r\n", " asia/tokyo ", "2030-01-10T12:00Z", &["2030-01-11T00:00+09"]);
}

#[test]
fn what_cannot_fire_is_refused_by_name() {
    for (expression, zone, cause) in [
        ("0 0 30 2 *", "", "do not have"),
        ("0 0 0 * * *", "", "five fields, not 6"),
        ("60 * * * *", "", "\"60\" for the minute"),
        ("*/0 * * * *", "", "for the minute"),
        ("*/90 * * * *", "", "for the minute"),
        ("0 17-9 * * *", "", "for the hour"),
        ("0 9 L * *", "", "for the day of the month"),
        ("0 9 * * 1,", "", "for the weekday"),
        ("0 9 * * *", "Berlin", "timezone"),
    ] {
        let error = Schedule::parse(expression, zone).unwrap_err().to_string();
        assert!(error.contains(cause), "{expression}: {error}");
    }
}

#[test]
fn a_schedule_reads_as_a_sentence() {
    for (expression, sentence) in [
        ("0 9 * * 1-5", "At 09:00 on Monday to Friday"),
        ("30 8,17 * * *", "At 08:30 and 17:30, every day"),
        ("* * * * *", "Every minute"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("*/25 * * * *", "Every hour at minutes 0, 25 and 50"),
        ("*/30 9-17 * * 6,0", "Every 30 minutes of hours 9 to 17 on Sunday and Saturday"),
        ("@hourly", "Every hour"),
        ("0 */2 * * *", "Every 2 hours, every day"),
        ("0 6 1,15 */6 *", "At 06:00 on days 1 and 15 of the month in January and July"),
        ("0 6 1 * mon", "At 06:00 on day 1 of the month, and on Monday"),
    ] {
        assert_eq!(
            Schedule::parse(expression, "europe/berlin").unwrap().sentence(),
            format!("{sentence} (Europe/Berlin)")
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..crate::seeded() })]

    #[test]
    fn a_daily_time_comes_once_a_day_across_any_change_of_the_clocks(
        zone in select(ZONES), change in 0..8_usize, hour in prop_oneof![0..4_i8, 0..24_i8], minute in 0..60_i8,
    ) {
        let schedule = Schedule::parse(&format!("{minute} {hour} * * *"), zone).unwrap();
        let times: Vec<_> = following(&schedule, before_a_change(zone, change)).take(5).collect();
        let dates: Vec<_> = times.iter().map(|time| schedule.date_of(*time)).collect();
        prop_assert_eq!(&dates, &dates[0].series(1.day()).take(5).collect::<Vec<_>>());
        let is_on_time = |time: &&Timestamp| {
            schedule.zone.to_datetime((**time).into()).time() == jiff::civil::time(hour, minute, 0, 0)
        };
        prop_assert!(times.iter().filter(is_on_time).count() >= 4);
    }

    #[test]
    fn an_hourly_schedule_keeps_its_pace_across_any_change_of_the_clocks(
        zone in select(ZONES), change in 0..8_usize, hours_in in 24..60_u32,
    ) {
        let schedule = Schedule::parse("*/30 * * * *", zone).unwrap();
        let start = before_a_change(zone, change) + MINUTE * 60 * hours_in;
        let times: Vec<_> = following(&schedule, start).take(12).collect();
        prop_assert!(times.windows(2).all(|pair| pair[1].since(pair[0]) == MINUTE * 30));
    }

    #[test]
    fn the_next_time_is_the_first_minute_that_fits(
        minutes in prop::collection::btree_set(0..60_i8, 1..4),
        (first_hour, hours) in (0..24_i8, 0..4_i8),
        weekday in 0..7_i8,
        seconds in 0..40_000_000_u64,
    ) {
        let last_hour = (first_hour + hours).min(23);
        let listed = minutes.iter().map(i8::to_string).collect::<Vec<_>>().join(",");
        let schedule = Schedule::parse(&format!("{listed} {first_hour}-{last_hour} * * {weekday}"), "Asia/Kathmandu").unwrap();
        let epoch = at("2030-01-01T00:00Z");
        let fits = |time: &Timestamp| {
            let clock = jiff::tz::Offset::from_seconds(345 * 60).unwrap().to_datetime((*time).into());
            minutes.contains(&clock.minute())
                && (first_hour..=last_hour).contains(&clock.hour())
                && clock.weekday().to_sunday_zero_offset() == weekday
        };
        let expected = (seconds / 60 + 1..).map(|minute| epoch + Duration::from_secs(minute * 60)).find(fits);
        prop_assert_eq!(schedule.after(epoch + Duration::from_secs(seconds)), expected);
    }

    #[test]
    fn whatever_is_accepted_fires_and_reads_back_the_same(
        fields in prop::collection::vec("(\\*|[0-9]{1,2}|[0-9]-[0-9]|sun|Feb|é|-1)(/[0-9]{1,3})?(,[0-9])?|\\*|[1-6]", 5),
    ) {
        if let Ok(schedule) = Schedule::parse(&fields.join("  "), "") {
            let now = at("2030-01-01T00:00Z");
            prop_assert!(schedule.after(now) > Some(now));
            prop_assert_eq!(Schedule::parse(&schedule.expression, "").unwrap().sentence(), schedule.sentence());
        }
    }

    #[test]
    fn a_damaged_expression_fires_or_is_refused_by_name(
        text in mutated(&["*/15 9-17 1,15 jan-Jun/2 mon-fri", "0 0 29 2 7", "@daily", "5/20 ? * * sat-sun"]),
    ) {
        match Schedule::parse(&text, "Europe/Berlin") {
            Ok(schedule) => {
                let now = at("2030-01-01T00:00Z");
                prop_assert!(schedule.after(now) > Some(now) && schedule.sentence().ends_with("(Europe/Berlin)"));
            }
            Err(error) => prop_assert!(error.to_string().starts_with("cron_expression"), "{error}"),
        }
    }
}

#[test]
fn a_server_without_tzdata_still_knows_the_time_zones() {
    assert!(jiff::tz::TimeZoneDatabase::bundled().get("Europe/Berlin").is_ok());
}
