//! A few short lines from both ends of an output, as tools put the cause of a failure at either.

use std::fmt;

const HEAD_LINES: usize = 5;
const TAIL_LINES: usize = 4;
const LINE_BYTES: usize = 200;

#[derive(Default)]
pub struct Excerpt {
    lines: Vec<String>,
    left_out: usize,
    has_cut_a_line: bool,
}

impl Excerpt {
    pub fn add(&mut self, text: &str) {
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if self.lines.len() == HEAD_LINES + TAIL_LINES {
                self.lines.remove(HEAD_LINES);
                self.left_out += 1;
            }
            self.has_cut_a_line |= line.len() > LINE_BYTES;
            self.lines.push(shortened(line));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn is_partial(&self) -> bool {
        self.left_out > 0 || self.has_cut_a_line
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.lines.clone();
        if self.left_out > 0 {
            lines.insert(HEAD_LINES, format!("[… {} more …]", self.left_out));
        }
        f.write_str(&lines.join("\n"))
    }
}

/// The cut falls between words, as half of a secret could no longer be masked.
fn shortened(line: &str) -> String {
    if line.len() <= LINE_BYTES {
        return line.to_owned();
    }
    let start = &line[..line.floor_char_boundary(LINE_BYTES)];
    format!("{}…", start.trim_end_matches(|c: char| !c.is_whitespace()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_are_kept_and_a_long_line_ends_at_a_word() {
        let mut excerpt = Excerpt::default();
        excerpt.add("1\r\n\n2\n");
        assert_eq!((excerpt.to_string().as_str(), excerpt.is_partial()), ("1\n2", false));
        (3..20).for_each(|number| excerpt.add(&format!("{number}\n")));
        excerpt.add(&format!("key {}", "界".repeat(100)));
        assert_eq!(excerpt.to_string(), "1\n2\n3\n4\n5\n[… 11 more …]\n17\n18\n19\nkey …");
        assert!(excerpt.is_partial());
    }
}
