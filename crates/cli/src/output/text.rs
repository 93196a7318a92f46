//! Text that is safe to show in a terminal.

use std::ops::Add;

use anstyle::Style;

pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const STRONG: Style = Style::new().bold();
    pub const FAINT: Style = Style::new().dimmed();
    pub const GOOD: Style = AnsiColor::Green.on_default().bold();
    pub const ACCENT: Style = AnsiColor::Cyan.on_default();
    pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
    pub const BAD: Style = AnsiColor::Red.on_default().bold();
}

/// Text whose only escape codes are the styles that we gave it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text(String);

impl Text {
    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        Self(format!("{style}{}{style:#}", inert(text.as_ref())))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: AsRef<str>> From<T> for Text {
    fn from(text: T) -> Self {
        Self(inert(text.as_ref()))
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(self, more: T) -> Self {
        Self(self.0 + &more.into().0)
    }
}

/// Whether a terminal would obey the character rather than show it. The ranges reorder the text after them.
fn is_instruction(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_instructions(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_instruction(c) { escaped.push_str(&escape(c)) } else { escaped.push(c) }
    }
    escaped
}

/// Spells control characters out, apart from line ends and tabs.
pub(super) fn inert(text: &str) -> String {
    escape_instructions(&text.replace("\r\n", "\n"), |c| c.escape_default().to_string())
}

/// The same JSON value. JSON itself escapes only the control characters below the space.
pub(super) fn inert_json(json: &str) -> String {
    escape_instructions(json, |c| format!("\\u{:04x}", u32::from(c)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    const HOSTILE: &str = "([\\x00-\\x1f\\x7f-\\x9f\u{202e}\u{2066}]|\\PC|\\[2J){0,40}";

    #[test]
    fn an_escape_code_is_spelled_out() {
        assert_eq!(inert("a\x1b[2Jb\rc\r\n\td\u{9b}"), "a\\u{1b}[2Jb\\rc\n\td\\u{9b}");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_control_character_gets_through(text in HOSTILE) {
            let shown = (Text::from(&text) + &text).0;
            prop_assert!(shown.chars().all(|c| !c.is_control() || c == '\n' || c == '\t'));
            let reorders = shown.contains(['\u{202e}', '\u{2066}']);
            prop_assert!(!reorders);
        }

        #[test]
        fn ordinary_text_is_unchanged(text in "[\\p{L}\\p{N}\\p{P}\\p{S} \n\t]{0,40}") {
            prop_assert_eq!(inert(&text), text);
        }

        #[test]
        fn json_keeps_its_value(text in HOSTILE) {
            let json = inert_json(&serde_json::to_string(&text).unwrap());
            prop_assert!(!json.chars().any(char::is_control));
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}
