//! One of a cron expression's five fields.

use std::ops::RangeInclusive;

use crate::{Error, Result};

pub(super) struct Unit {
    name: &'static str,
    range: RangeInclusive<i8>,
    /// From the start of the range.
    pub words: &'static [&'static str],
}

pub(super) const MINUTES: Unit = Unit { name: "minute", range: 0..=59, words: &[] };
pub(super) const HOURS: Unit = Unit { name: "hour", range: 0..=23, words: &[] };
pub(super) const DAYS: Unit = Unit { name: "day of the month", range: 1..=31, words: &[] };
pub(super) const MONTHS: Unit = Unit {
    name: "month",
    range: 1..=12,
    words: &[
        "January",
        "February",
        "March",
        "April",
        "May",
        "June",
        "July",
        "August",
        "September",
        "October",
        "November",
        "December",
    ],
};
/// Sunday is both 0 and 7.
pub(super) const WEEKDAYS: Unit = Unit {
    name: "weekday",
    range: 0..=7,
    words: &["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
};

#[derive(Debug, Clone, Copy)]
pub(super) struct Field {
    bits: u64,
    pub is_full: bool,
    /// It began with `*`.
    pub is_starred: bool,
}

impl Field {
    pub fn has(self, value: i8) -> bool {
        self.bits >> value & 1 == 1
    }

    pub fn values(self) -> impl Iterator<Item = i8> {
        (0..60).filter(move |value| self.has(*value))
    }
}

impl Unit {
    pub fn parse(&self, text: &str) -> Result<Field> {
        let mut bits = 0;
        for item in text.split(',') {
            let (values, step) = self.item(item).ok_or_else(|| self.refusal(item))?;
            bits |= self.bits(values.step_by(step));
        }
        Ok(Field {
            bits,
            is_full: bits == self.bits(self.range.clone()),
            is_starred: text.starts_with(['*', '?']),
        })
    }

    pub fn word(&self, value: i8) -> String {
        let word = self.words.get((value - self.range.start()) as usize);
        word.map_or_else(|| value.to_string(), ToString::to_string)
    }

    fn is_weekday(&self) -> bool {
        self.name == WEEKDAYS.name
    }

    fn bits(&self, values: impl Iterator<Item = i8>) -> u64 {
        values.fold(0, |bits, value| bits | 1 << if self.is_weekday() { value % 7 } else { value })
    }

    /// `*`, `5`, or `1-5`, perhaps with a step such as `/2`.
    fn item(&self, item: &str) -> Option<(RangeInclusive<i8>, usize)> {
        let (span, step) = match item.split_once('/') {
            Some((span, step)) => (
                span,
                Some(step.parse::<i8>().ok().filter(|step| (1..=self.range.end() + 1).contains(step))?),
            ),
            None => (item, None),
        };
        let (first, last) = match span.split_once('-') {
            _ if matches!(span, "*" | "?") => (*self.range.start(), *self.range.end()),
            Some((first, last)) => (self.value(first)?, self.value(last)?),
            None if step.is_some() => (self.value(span)?, *self.range.end()),
            None => (self.value(span)?, self.value(span)?),
        };
        // As in `fri-sun`.
        let last = if self.is_weekday() && first > 0 && last == 0 { 7 } else { last };
        (first <= last).then(|| (first..=last, step.unwrap_or(1) as usize))
    }

    fn value(&self, text: &str) -> Option<i8> {
        let is_it = |word: &&str| [*word, &word[..3]].iter().any(|form| form.eq_ignore_ascii_case(text));
        let by_word = self.words.iter().position(is_it).map(|place| place as i8 + self.range.start());
        by_word.or_else(|| text.parse().ok()).filter(|value| self.range.contains(value))
    }

    fn refusal(&self, item: &str) -> Error {
        let (name, first, last) = (self.name, self.range.start(), self.range.end());
        Error::invalid(format_args!("cron_expression has {item:?} for the {name}, which goes from {first} to {last}"))
            .hint("A field is `*`, a value, a rising range such as `1-5` or a list of those, each perhaps with a step such as `/2`.")
    }
}
