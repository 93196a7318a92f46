//! A schedule in words.

use super::Schedule;
use super::field::{DAYS, Field, HOURS, MINUTES, MONTHS, Unit, WEEKDAYS};

/// More times of day than this are described rather than listed.
const LISTED_TIMES: usize = 6;

impl Schedule {
    pub fn sentence(&self) -> String {
        let months =
            if self.months.is_full { String::new() } else { format!(" in {}", list(&MONTHS, self.months)) };
        format!("{}{}{months} ({})", self.times(), self.dates(), self.zone_name())
    }

    fn times(&self) -> String {
        let (minutes, hours) = (self.minutes, self.hours);
        let clock = |hour| minutes.values().map(move |minute| format!("{hour:02}:{minute:02}"));
        let times: Vec<String> = hours.values().flat_map(clock).collect();
        if times.len() <= LISTED_TIMES {
            return format!("At {}", joined(&times));
        }
        let is_on_the_hour = minutes.values().eq([0]);
        match (pace(minutes, 60), pace(hours, 24)) {
            (Some(1), Some(1)) => "Every minute".to_owned(),
            (Some(1), _) => format!("Every minute of {}", counted("hour", &HOURS, hours)),
            (Some(step), Some(1)) => format!("Every {step} minutes"),
            (Some(step), _) => format!("Every {step} minutes of {}", counted("hour", &HOURS, hours)),
            (None, Some(1)) if is_on_the_hour => "Every hour".to_owned(),
            (None, Some(1)) => format!("Every hour at {}", counted("minute", &MINUTES, minutes)),
            (None, Some(step)) if is_on_the_hour => format!("Every {step} hours"),
            (None, _) => {
                format!("At {} of {}", counted("minute", &MINUTES, minutes), counted("hour", &HOURS, hours))
            }
        }
    }

    fn dates(&self) -> String {
        let dates = format!("{} of the month", counted("day", &DAYS, self.days));
        let weekdays = list(&WEEKDAYS, self.weekdays);
        let is_daily = self.takes_either_day() && (self.days.is_full || self.weekdays.is_full);
        match (self.days.is_full || is_daily, self.weekdays.is_full || is_daily) {
            (true, true) if self.hours.is_full => String::new(),
            (true, true) => ", every day".to_owned(),
            (true, false) => format!(" on {weekdays}"),
            (false, true) => format!(" on {dates}"),
            (false, false) if self.takes_either_day() => format!(" on {dates}, and on {weekdays}"),
            (false, false) => format!(" on {dates}, if it is {weekdays}"),
        }
    }
}

/// The step, if the field divides its `period` evenly from zero into more than one part.
fn pace(field: Field, period: i8) -> Option<i8> {
    let step = field.values().nth(1)?;
    (period % step == 0 && field.values().eq((0..period).step_by(step as usize))).then_some(step)
}

fn counted(noun: &str, unit: &Unit, field: Field) -> String {
    format!("{noun}{} {}", if field.values().count() == 1 { "" } else { "s" }, list(unit, field))
}

/// Three or more in a row become a range.
fn list(unit: &Unit, field: Field) -> String {
    let values: Vec<i8> = field.values().collect();
    let parts = values.chunk_by(|a, b| a + 1 == *b).flat_map(|row| match row {
        [first, _, .., last] => vec![format!("{} to {}", unit.word(*first), unit.word(*last))],
        _ => row.iter().map(|value| unit.word(*value)).collect(),
    });
    joined(&parts.collect::<Vec<_>>())
}

fn joined(parts: &[String]) -> String {
    match parts {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => parts.concat(),
    }
}
