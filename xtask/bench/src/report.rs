use std::fmt;
use std::time::Duration;

pub struct Table {
    pub title: String,
    pub rows: Vec<Row>,
}

pub struct Row {
    name: String,
    unit: Unit,
    measured: f64,
    multica: Option<f64>,
    target: f64,
    note: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Bytes,
    Kilobytes,
    Megabytes,
    Milliseconds,
    Requests,
    /// The only unit of which more is better.
    PerSecond,
}

pub enum Target {
    /// So many times better than Multica.
    Times(f64),
    Value(f64),
}

impl Row {
    pub fn new(name: impl Into<String>, measured: f64, unit: Unit, multica: f64, target: Target) -> Self {
        let target = match target {
            Target::Times(factor) if unit == Unit::PerSecond => multica * factor,
            Target::Times(factor) => multica / factor,
            Target::Value(value) => value,
        };
        Self { multica: Some(multica), ..Self::unrivalled(name, measured, unit, target) }
    }

    /// For something that Multica does not do.
    pub fn unrivalled(name: impl Into<String>, measured: f64, unit: Unit, target: f64) -> Self {
        let name = name.into();
        eprintln!("{name}: {}", unit.show(measured));
        Self { name, unit, measured, multica: None, target, note: String::new() }
    }

    pub fn noting(self, note: String) -> Self {
        Self { note, ..self }
    }

    fn is_met(&self) -> bool {
        if self.unit == Unit::PerSecond { self.measured >= self.target } else { self.measured <= self.target }
    }

    fn advantage(&self) -> Option<f64> {
        let ratio = self.multica? / self.measured;
        (self.measured > 0.0).then(|| if self.unit == Unit::PerSecond { ratio.recip() } else { ratio })
    }
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Bytes => format!("{value:.0} B"),
            Self::Kilobytes => format!("{value:.1} KB"),
            Self::Megabytes => format!("{value:.1} MB"),
            Self::Milliseconds => format!("{value:.1} ms"),
            Self::Requests => format!("{value:.0}"),
            Self::PerSecond => format!("{value:.0}/s"),
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "### {}\n", self.title)?;
        writeln!(f, "| Row | Muster | Multica | Ratio | Target | Result | Note |")?;
        writeln!(f, "|---|--:|--:|--:|--:|---|---|")?;
        for row in &self.rows {
            let Row { name, note, .. } = row;
            let [measured, target] = [row.measured, row.target].map(|value| row.unit.show(value));
            let multica = row.multica.map(|value| row.unit.show(value)).unwrap_or_default();
            let ratio = row.advantage().map(|ratio| format!("{ratio:.1}x")).unwrap_or_default();
            let result = if row.is_met() { "met" } else { "**missed**" };
            writeln!(f, "| {name} | {measured} | {multica} | {ratio} | {target} | {result} | {note} |")?;
        }
        Ok(())
    }
}

/// Of an odd number of samples.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn milliseconds(span: Duration) -> f64 {
    span.as_secs_f64() * 1e3
}
