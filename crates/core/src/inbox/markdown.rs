//! Reads what a text says to people: whom it mentions, and how it begins.

use std::collections::BTreeSet;

use muster_api::UserId;
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use crate::input;

const EXCERPT_CHARS: usize = 200;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Mentions {
    pub members: BTreeSet<UserId>,
    /// By the link `mention://all/all`.
    pub all: bool,
    /// By the bare word `@all`.
    pub all_by_word: bool,
}

/// Code mentions no one.
pub(super) fn mentions(markdown: &str) -> Mentions {
    let mut found = Mentions::default();
    if !markdown.contains("mention://") && !markdown.contains("@all") {
        return found;
    }
    let (mut in_code, mut in_link) = (false, false);
    for event in TextMergeStream::new(Parser::new(markdown)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::Link { dest_url, .. }) => {
                in_link = true;
                found.all |= &*dest_url == "mention://all/all";
                found.members.extend(
                    dest_url.strip_prefix("mention://member/").and_then(|id| id.parse::<UserId>().ok()),
                );
            }
            Event::End(TagEnd::Link) => in_link = false,
            Event::Text(text) if !in_code && !in_link => found.all_by_word |= says_all(&text),
            _ => {}
        }
    }
    found
}

/// Not `me@all.example`, `@allison` or the package `@all/core`.
fn says_all(text: &str) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "@_-/.".contains(c);
    text.split(|c| !in_word(c)).any(|word| word.trim_end_matches('.') == "@all")
}

/// The first words, as plain text on one line.
pub(super) fn excerpt(markdown: &str) -> String {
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
    use proptest::prelude::*;
    use proptest::sample::select;
    use uuid::Uuid;

    use super::*;

    #[test]
    fn all_is_a_word_of_its_own() {
        for text in ["@all", "Hello @all.", "(@all)", "**@all**", "请@all看看", "a\r\n@all\r\n"] {
            assert!(mentions(text).all_by_word, "{text}");
        }
        for text in
            ["@allison", "me@all.example", "@all/core", "@all-hands", "`@all`", "[@all](https://a.example)"]
        {
            assert_eq!(mentions(text), Mentions::default(), "{text}");
        }
    }

    #[test]
    fn an_excerpt_is_plain_text() {
        let text = "# Done\n\n[@Ada](mention://member/1), see **`a.rs`**:\n- !file[log.txt](/api/attachments/1/content)";
        assert_eq!(excerpt(text), "Done @Ada, see a.rs: log.txt");
    }

    /// Ways to write a mention, and whether each counts.
    const SETTINGS: &[(&str, &str, bool)] = &[
        ("", "", true),
        ("> ", "", true),
        ("- *", "*", true),
        ("`", "`", false),
        ("```rust\n", "\n```", false),
        ("~~~\n", "\n~~~", false),
        ("---\n\n    ", "", false),
        ("\\", "", false),
    ];

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_links_outside_code_mention(
            blocks in prop::collection::vec((select(SETTINGS), any::<u128>()), 0..6),
            newline in select(&["\n", "\r\n"][..]),
        ) {
            let (mut text, mut expected) = (String::new(), BTreeSet::new());
            for ((open, close, counts), id) in blocks {
                let id = UserId(Uuid::from_u128(id));
                text += &format!("{open}[@Ada](mention://member/{id}){close}\n\n");
                expected.extend(counts.then_some(id));
            }
            prop_assert_eq!(mentions(&text.replace('\n', newline)).members, expected);
        }
    }
}
