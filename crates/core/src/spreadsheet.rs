//! CSV that a spreadsheet opens as it is meant, and in which no one's text becomes a formula.

use std::borrow::Cow;

use jiff::tz::TimeZone;
use muster_api::Timestamp;

use crate::{Error, Result};

/// Without it, Excel reads the file in the computer's own encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The start of a file.
pub fn heading<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Vec<u8>> {
    Ok([BYTE_ORDER_MARK.into(), rows([names.into_iter().map(text).collect()])?].concat())
}

/// Every cell is quoted, so that a spreadsheet that splits at semicolons cannot start a cell inside one.
pub fn rows(rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| csv.write_record(row)).map_err(Error::internal)?;
    csv.into_inner().map_err(Error::internal)
}

/// As spreadsheets read times.
pub fn time(time: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(time.into()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// An apostrophe goes before what a spreadsheet would take for a formula.
pub fn text<'a>(text: impl Into<Cow<'a, str>>) -> String {
    let text = text.into();
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula || text.starts_with(['\t', '\r', '\n']) { format!("'{text}") } else { text.into_owned() }
}
