//! Which issues a pull request names, and which it says that it closes. Pure.

use std::collections::BTreeMap;

use muster_api::hosting::Heading;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// Release notes can name hundreds.
const MOST_ISSUES: usize = 50;
/// "fix: ACME-7 rounding" is how many teams begin any title, so there only these count.
const IN_TITLE: &[&str] = &["closes", "fixes", "resolves"];
const IN_BODY: &[&str] =
    &["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];
const RESERVATIONS: &[&str] = &["not", "t", "never", "partly", "partially"];

/// For each issue's number, whether it follows a closing keyword.
pub(super) fn in_heading(heading: &Heading, prefixes: &[String]) -> BTreeMap<i64, bool> {
    let closing = |keys: Vec<(i64, bool)>| keys.into_iter().filter(|(_, closes)| *closes);
    let found = keys(&heading.branch, prefixes, &[])
        .into_iter()
        .chain(keys(&heading.title, prefixes, IN_TITLE))
        .chain(closing(keys(&own_words(&heading.body), prefixes, IN_BODY)));
    let mut issues = BTreeMap::new();
    for (number, closes) in found {
        if issues.len() < MOST_ISSUES || issues.contains_key(&number) {
            *issues.entry(number).or_default() |= closes;
        }
    }
    issues
}

/// Without code, quotations and a template's comments.
fn own_words(markdown: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_)) => depth += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_)) => depth -= 1,
            Event::Text(words) if depth == 0 => text.push_str(&words),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => text.push('.'),
        }
    }
    text
}

/// A keyword reaches the keys after it for as long as only commas and "and" come between.
fn keys(text: &str, prefixes: &[String], keywords: &[&str]) -> Vec<(i64, bool)> {
    let text = text.to_lowercase();
    let mut pieces = text.split_inclusive(|c: char| !c.is_alphanumeric()).peekable();
    let (mut found, mut closes, mut previous) = (Vec::new(), false, "");
    while let Some(piece) = pieces.next() {
        let (word, mut mark) = split(piece);
        let next = pieces.peek().map(|next| split(next));
        let number = next.filter(|_| mark == "-" && prefixes.iter().any(|it| it.eq_ignore_ascii_case(word)));
        if let Some((number, after)) = number.and_then(|(digits, after)| Some((digits.parse().ok()?, after)))
        {
            found.push((number, closes));
            pieces.next();
            mark = after;
        } else if !matches!(word, "" | "and") {
            closes = keywords.contains(&word) && !RESERVATIONS.contains(&previous);
            previous = word;
        }
        closes &= mark.trim().is_empty() || ":,&#".contains(mark);
    }
    found
}

/// A word, and the character that ends it.
fn split(piece: &str) -> (&str, &str) {
    piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len())
}

#[cfg(test)]
mod tests {
    use muster_api::{PullRequestState, Timestamp};
    use muster_testkit::fuzz::{assert_linear, mutated};
    use muster_testkit::limit;
    use proptest::prelude::*;

    use super::*;

    fn named(branch: &str, title: &str, body: &str) -> Vec<(i64, bool)> {
        let (branch, title, body) = (branch.into(), title.into(), body.into());
        let heading = Heading {
            number: 1,
            title,
            body,
            branch,
            state: PullRequestState::Open,
            updated_at: Timestamp::now(),
        };
        in_heading(&heading, &["ACME".into(), "OLD".into()]).into_iter().collect()
    }

    #[test]
    fn a_branch_or_title_links_and_only_a_keyword_closes() {
        assert_eq!(named("agent/builder/acme-7-2", "Round", ""), [(7, false)]);
        assert_eq!(named("fixes/acme-7", "fix: [OLD-8] round", ""), [(7, false), (8, false)]);
        assert_eq!(named("acme-7", "Fixes ACME-7", ""), [(7, true)]);
        assert_eq!(named("xacme-7", "ACME-7x and ACME- 8", "See ACME-9."), []);
    }

    #[test]
    fn a_body_closes_only_in_its_authors_own_words() {
        for body in
            ["closes: acme-7", "Done.\r\n\r\n- **Resolves** [ACME-7](http://a/b).", "Fixed #ACME-7 at last"]
        {
            assert_eq!(named("", "", body), [(7, true)], "{body}");
        }
        assert_eq!(named("", "", "Closes ACME-7, ACME-8 and ACME-9 but not ACME-10").len(), 3);
        for body in [
            "<!-- Closes ACME-7 -->",
            "```\nCloses ACME-7\n```",
            "`Closes ACME-7`",
            "> Closes ACME-7",
            "This does not fix ACME-7, and doesn't close ACME-8",
            "It encloses ACME-7",
            "## Fixes\nACME-7 is next",
            "Fixed. ACME-7 is next",
            "Fixes ACME-99999999999999999999",
        ] {
            assert_eq!(named("", "", body), [], "{body}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_closing_line_is_found_whatever_follows_and_a_bare_key_never_closes(
            number in 1..100_000_i64,
            keyword in "(?i)(closes|fixes|resolves)".prop_filter("ASCII", |it: &String| it.is_ascii()),
            rest in "[ -@\\[-`\n模é]{0,40}",
        ) {
            prop_assert_eq!(named("", "", &format!("{keyword} ACME-{number}\n\n{rest}")), [(number, true)]);
            let bare = format!("{rest} ACME-{number} {rest}");
            prop_assert_eq!(named(&bare, &bare, &bare), [(number, false)]);
        }

        #[test]
        fn only_a_key_that_is_written_links_and_neither_a_branch_nor_code_closes(text in mutated(&[SAMPLE])) {
            let in_title = named("", &text, "");
            prop_assert!(in_title.iter().all(|(number, _)| text.contains(&number.to_string())));
            let linked = Vec::from_iter(in_title.iter().map(|(number, _)| (*number, false)));
            prop_assert_eq!(named(&text, "", &crate::quoting::block(&text)), linked);
            prop_assert!(named("", "", &text).iter().all(|(_, closes)| *closes));
        }
    }

    const SAMPLE: &str =
        "Fixes ACME-7, **old-8** and [ACME-9](a).\n> Does not close ACME-10\n<!-- agent/b/acme-11-2 -->\n";

    #[test]
    fn release_notes_link_only_their_first_issues() {
        let most = limit("Issues that one pull request links");
        let body: String = (1..=most + 1).map(|number| format!("Fixes ACME-{number}. ")).collect();
        assert_eq!(named("", "", &body).last(), Some(&(most as i64, true)));
    }

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        assert_linear(SAMPLE, |text| named(text, text, text));
    }
}
