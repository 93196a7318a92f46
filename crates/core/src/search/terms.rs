//! Cuts text into terms, the same way for both databases.
//!
//! A query's terms are matched as prefixes. So `parseHttpRequest` is stored from each hump to its
//! end, and a script without spaces as each character with the one that follows.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

const TERM_CHARS: usize = 32;
const SNIPPET_CHARS: usize = 160;
/// How much of a snippet comes before the match.
const LEAD_CHARS: usize = 30;

/// A letter or digit without its accents, and where in the text it came from.
type Letter = (usize, char);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Script {
    Spaced,
    Unspaced,
    Separator,
}

/// What to store for `text`, each with its byte offset.
pub fn stored(text: &str) -> Vec<(usize, String)> {
    let mut terms = Vec::new();
    for (script, word) in words(&letters(text)) {
        for start in 0..word.len() {
            match script {
                Script::Unspaced => terms.push((word[start].0, term(&word[start..], 2))),
                _ if begins_part(word, start) => {
                    terms.push((word[start].0, term(&word[start..], TERM_CHARS)))
                }
                _ => {}
            }
        }
    }
    terms
}

/// What a text must have, as beginnings of its terms, to match `query`.
pub fn wanted(query: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for (script, word) in words(&letters(query)) {
        match script {
            Script::Unspaced if word.len() > 1 => terms.extend(word.windows(2).map(|pair| term(pair, 2))),
            _ => terms.push(term(word, TERM_CHARS)),
        }
    }
    terms
}

/// The passage of `text` around the first match, on one line.
pub fn snippet(text: &str, wanted: &[String]) -> String {
    let matches = |term: &str| wanted.iter().any(|wanted| term.starts_with(wanted));
    let at = stored(text).into_iter().find_map(|(at, term)| matches(&term).then_some(at)).unwrap_or(0);
    let start = match text[..at].char_indices().nth_back(LEAD_CHARS) {
        Some((cut, _)) => text[cut..at].find(char::is_whitespace).map_or(cut, |space| cut + space),
        None => 0,
    };
    let passage = crate::input::clip(&text[start..], SNIPPET_CHARS);
    let line = passage.split_whitespace().collect::<Vec<_>>().join(" ");
    if start > 0 { format!("…{line}") } else { line }
}

fn letters(text: &str) -> Vec<Letter> {
    let mut letters = Vec::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        decompose_compatible(c, |part| {
            if part.is_ascii() || !is_combining_mark(part) {
                letters.push((at, part));
            }
        });
    }
    letters
}

fn words(letters: &[Letter]) -> impl Iterator<Item = (Script, &[Letter])> {
    letters
        .chunk_by(|left, right| script(left.1) == script(right.1))
        .map(|word| (script(word[0].1), word))
        .filter(|(script, _)| *script != Script::Separator)
}

fn script(c: char) -> Script {
    match c {
        _ if !c.is_alphanumeric() => Script::Separator,
        // Thai and Lao, Khmer, kana and Han.
        '\u{e00}'..='\u{eff}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{20000}'..='\u{3ffff}' => Script::Unspaced,
        _ => Script::Spaced,
    }
}

/// Whether a part of an identifier begins here: `parse|HTTP|Request|2`.
fn begins_part(word: &[Letter], at: usize) -> bool {
    let Some(before) = at.checked_sub(1).map(|before| word[before].1) else { return true };
    let (here, lower_follows) = (word[at].1, word.get(at + 1).is_some_and(|next| next.1.is_lowercase()));
    before.is_numeric() != here.is_numeric()
        || here.is_uppercase() && (!before.is_uppercase() || lower_follows)
}

fn term(letters: &[Letter], max_chars: usize) -> String {
    // Through upper case, so that the two Greek sigmas, and `ß` and `ss`, are the same.
    let folded = letters.iter().flat_map(|letter| letter.1.to_uppercase()).flat_map(char::to_lowercase);
    folded.filter(|c| c.is_alphanumeric()).take(max_chars).collect()
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{assert_linear, mutated};
    use proptest::prelude::*;

    use super::*;

    fn finds(query: &str, text: &str) -> bool {
        let stored = stored(text);
        wanted(query).iter().all(|wanted| stored.iter().any(|(_, term)| term.starts_with(wanted)))
    }

    #[test]
    fn parts_of_identifiers_and_of_chinese_text_are_found() {
        for query in ["parse", "httpreq", "Request", "parse_http", "v2"] {
            assert!(finds(query, "in parseHTTPRequest_v2()"), "{query}");
        }
        for query in ["订单", "导出订单", "单", "csv 失败"] {
            assert!(finds(query, "导出订单为CSV时失败"), "{query}");
        }
        assert!(finds("cafe STRASSE abc", "Café, Straße, ＡＢＣ"));
        assert!(!finds("quest", "parseHttpRequest"));
        assert!(!finds("单订", "导出订单"));
    }

    #[test]
    fn a_snippet_starts_shortly_before_the_match() {
        let text = format!("{}the\nneedle {}", "hay ".repeat(100), "straw ".repeat(100));
        let snippet = snippet(&text, &wanted("needle"));
        assert!(snippet.starts_with("…hay hay") && snippet.contains("the needle straw"), "{snippet}");
        assert!(snippet.ends_with('…') && snippet.chars().count() <= SNIPPET_CHARS + 1);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_text_is_found_by_any_words_copied_from_it(before: String, words: String, after: String) {
            let text = format!("{before} {words} {after}");
            prop_assert!(finds(&words, &text));
            prop_assert!(!snippet(&text, &wanted(&words)).contains('\n'));
        }

        /// They are put between quotes in each database's query language.
        #[test]
        fn terms_are_only_letters_and_digits(text: String) {
            for term in wanted(&text).into_iter().chain(stored(&text).into_iter().map(|(_, term)| term)) {
                prop_assert!(!term.is_empty() && term.chars().all(char::is_alphanumeric), "{term:?}");
            }
        }

        #[test]
        fn a_damaged_text_is_found_by_itself_at_places_within_it(text in mutated(&[SAMPLE])) {
            prop_assert!(finds(&text, &text));
            prop_assert!(stored(&text).iter().all(|(at, term)| text.is_char_boundary(*at) && !term.is_empty()));
            prop_assert!(snippet(&text, &wanted("v2")).chars().count() <= SNIPPET_CHARS + 1);
        }
    }

    const SAMPLE: &str = "parseHTTPRequest_v2() 导出订单\nStraße, cafe\u{301} ＡＢＣ ภาษา";

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        assert_linear(SAMPLE, |text| (wanted(text), snippet(text, &wanted("needle"))));
        assert_linear("aB1", stored);
    }
}
