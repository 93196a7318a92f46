//! How a text begins.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::input;

const EXCERPT_CHARS: usize = 200;

/// The first words, as plain text on one line.
pub(crate) fn excerpt(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new(&input::clip(markdown, 10 * EXCERPT_CHARS)) {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => {
                text += &part
            }
            Event::Start(Tag::Link { dest_url, .. }) if dest_url.starts_with("/api/attachments/") => {
                text.truncate(text.strip_suffix("!file").unwrap_or(&text).len());
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => text.push(' '),
        }
    }
    input::clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), EXCERPT_CHARS)
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_excerpt_is_plain_text() {
        let text = "# Done\n\n[@Ada](mention://member/1), see **`a.rs`**:\n- !file[log.txt](/api/attachments/1/content)";
        assert_eq!(excerpt(text), "Done @Ada, see a.rs: log.txt");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_excerpt_is_one_short_line(text in mutated(&["# A\n- !file[é](/api/attachments/1/content) `b`\n<p>\n"]), copies in 1..40_usize) {
            let excerpt = excerpt(&text.repeat(copies));
            prop_assert!(excerpt.chars().count() <= EXCERPT_CHARS && !excerpt.contains(['\n', '\r', '\0']));
        }
    }
}
