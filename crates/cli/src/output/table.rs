//! Lists and records, laid out for people.

use anyhow::Result;
use comfy_table::{Attribute, Cell, Color, ColumnConstraint, ContentArrangement, Row, Width, presets};

use super::text::inert;
use super::{Text, note, print, style, write_line};

/// To fit the terminal, only columns wider than this are cut.
const NARROW: u16 = 14;

/// A line per row. In a terminal long cells are cut to fit; in a pipe they are whole.
pub struct Table {
    headings: Vec<&'static str>,
    layout: comfy_table::Table,
}

impl Table {
    pub fn new(headings: impl IntoIterator<Item = &'static str>) -> Self {
        let headings: Vec<_> = headings.into_iter().collect();
        let mut layout = comfy_table::Table::new();
        layout
            .load_style(presets::NOTHING)
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_header(headings.iter().map(|heading| Cell::new(heading).add_attribute(Attribute::Dim)));
        Self { headings, layout }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        // Cut within a word too, rather than leave half the column empty.
        let mut row = self.fill(cells, '\0');
        row.max_height(1);
        self.layout.add_row(row);
    }

    /// For what can be read nowhere else: it takes as many lines as it needs.
    pub fn wrapped_row(&mut self, cells: impl IntoIterator<Item = String>) {
        let row = self.fill(cells, ' ');
        self.layout.add_row(row);
    }

    fn fill(&self, cells: impl IntoIterator<Item = String>, break_at: char) -> Row {
        let mut row = Row::new();
        for (text, heading) in cells.into_iter().zip(&self.headings) {
            let cell = Cell::new(one_line(&text)).set_delimiter(break_at);
            row.add_cell(match colour(&text).filter(|_| *heading == "STATUS") {
                Some(colour) => cell.fg(colour),
                None => cell,
            });
        }
        row
    }

    /// Prints the table or, on stderr, says that there is nothing to list.
    pub fn print_or(self, if_empty: impl Into<Text>) -> Result<()> {
        if self.layout.is_empty() {
            note(if_empty);
            return Ok(());
        }
        write_line(&self.render())
    }

    fn render(mut self) -> String {
        let widths = self.layout.column_max_content_widths();
        for ((column, width), heading) in self.layout.column_iter_mut().zip(widths).zip(&self.headings) {
            column.set_padding((0, 2)).set_constraint(if width <= NARROW || *heading == "ID" {
                ColumnConstraint::ContentWidth
            } else {
                ColumnConstraint::LowerBoundary(Width::Fixed(NARROW))
            });
        }
        self.layout.trim_fmt()
    }
}

fn one_line(text: &str) -> String {
    inert(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn colour(status: &str) -> Option<Color> {
    match status {
        "done" | "completed" | "online" => Some(Color::DarkGreen),
        "in_progress" | "running" | "dispatched" | "working" => Some(Color::DarkYellow),
        "in_review" => Some(Color::DarkCyan),
        "blocked" | "failed" | "offline" => Some(Color::DarkRed),
        _ => None,
    }
}

/// One thing's fields, a label each.
#[derive(Default)]
pub struct Details(Vec<(&'static str, String)>);

impl Details {
    /// An empty value is left out.
    pub fn field(mut self, label: &'static str, value: impl ToString) -> Self {
        self.0.extend(Some((label, value.to_string())).filter(|(_, value)| !value.is_empty()));
        self
    }

    pub fn optional(self, label: &'static str, value: Option<impl ToString>) -> Self {
        self.field(label, value.map(|value| value.to_string()).unwrap_or_default())
    }

    pub fn print(self) -> Result<()> {
        let width = self.0.iter().map(|(label, _)| label.len() + 2).max().unwrap_or(0);
        let next_line = format!("\n{:width$}", "");
        self.0.iter().try_for_each(|(label, value)| {
            print(
                Text::styled(style::FAINT, format!("{label:width$}"))
                    + value.trim_end().replace('\n', &next_line),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(title: &str, width: u16) -> String {
        let mut table = Table::new(["ID", "TITLE", "STATUS"]);
        table.layout.force_no_tty().set_width(width);
        table.row(["0123456789abcdef0123".to_owned(), title.to_owned(), "in_progress".to_owned()]);
        table.render()
    }

    #[test]
    fn only_prose_is_cut_to_fit() {
        let shown = table(&"A long title. ".repeat(20), 60);
        let [_, row] = shown.lines().collect::<Vec<_>>()[..] else { panic!("{shown}") };
        assert!(row.chars().count() <= 60, "{row}");
        assert!(
            row.starts_with("0123456789abcdef0123  A long title.") && row.ends_with("…  in_progress"),
            "{row}"
        );
    }

    #[test]
    fn a_cell_stays_on_its_line_and_inert() {
        assert!(table("two\nlines \x1b[31m", 200).contains("two lines \\u{1b}[31m"));
    }
}
