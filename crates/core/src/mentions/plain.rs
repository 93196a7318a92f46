//! Whom a plain `@name` means.

use muster_api::{ActorType, AnyId};

/// One thing that a teammate can be called.
pub(crate) struct Name {
    pub kind: ActorType,
    pub id: AnyId,
    pub text: String,
    /// It is meant only if no one in use fits as well.
    pub is_retired: bool,
}

pub(super) enum Meaning<'a> {
    Nobody,
    One(&'a Name),
    /// With the name as it was typed.
    Several(&'a str),
}

/// The text after the `@` at `at`, unless that is inside an address or a path, or is escaped.
pub(super) fn after_sign(text: &str, at: usize) -> Option<&str> {
    let is_inside_word = text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || r"@-/\".contains(c));
    Some(&text[at + 1..]).filter(|rest| !is_inside_word && rest.starts_with(|c: char| !c.is_whitespace()))
}

pub(super) fn says_all(text: &str) -> bool {
    length_of("all", text).is_some()
}

/// The longest name that starts the text wins.
pub(super) fn meaning<'a>(text: &'a str, names: &'a [Name]) -> Meaning<'a> {
    let fit = |name: &Name| Some((length_of(&name.text, text)?, !name.is_retired));
    let Some(best) = names.iter().filter_map(fit).max() else { return Meaning::Nobody };
    let mut fitting = names.iter().filter(|name| fit(name) == Some(best));
    match fitting.next() {
        Some(name) if fitting.all(|other| other.id == name.id) => Meaning::One(name),
        _ => Meaning::Several(&text[..best.0]),
    }
}

pub(crate) fn same_name(name: &str, typed: &str) -> bool {
    length_of(name, typed) == Some(typed.len())
}

/// How much of `text` is `name`, if it starts with that as whole words.
fn length_of(name: &str, text: &str) -> Option<usize> {
    let is_gap = |c| " -_".contains(c);
    let mut rest = text.chars();
    for wanted in name.chars() {
        let typed = rest.next()?;
        if !(wanted.to_lowercase().eq(typed.to_lowercase()) || (is_gap(wanted) && is_gap(typed))) {
            return None;
        }
    }
    let rest = rest.as_str();
    // Chinese, Japanese and Korean put no space after a name.
    let is_letter = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
    let goes_on = rest.strip_prefix(['-', '_', '.', '/', '@']).unwrap_or(rest).starts_with(is_letter);
    (!goes_on).then_some(text.len() - rest.len())
}
