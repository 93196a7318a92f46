//! A plain `@name` in a comment, which tells nobody until it is made a link.

use std::collections::BTreeSet;

use anyhow::Result;
use muster_api::UserId;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::session::Session;
use crate::{env, output};

#[derive(clap::Args)]
pub struct Mentions {
    /// Turn each @name that fits one member into a mention, which tells them
    #[arg(long)]
    mention: bool,
}

struct Person {
    id: UserId,
    name: String,
    email: String,
}

/// The text to save, and what to say about it once it is saved.
pub struct Checked {
    pub text: String,
    pub warnings: Warnings,
}

#[derive(Default)]
pub struct Warnings(BTreeSet<String>);

impl Warnings {
    pub fn print(self) {
        self.0.into_iter().for_each(output::warn);
    }
}

impl Mentions {
    /// Without the flag the text stays as it is, since a script may be quoting a log or someone's words.
    pub async fn check(&self, text: String, session: &Session<'_>) -> Result<Checked> {
        if (env::inside_run() && !self.mention) || signs(&text).is_empty() {
            return Ok(Checked { text, warnings: Warnings::default() });
        }
        let members = session.client.members(session.workspace_id).await?.into_iter();
        let people: Vec<_> =
            members.map(|one| Person { id: one.user_id, name: one.name, email: one.email }).collect();
        Ok(check(&text, &people, self.mention))
    }
}

fn check(text: &str, people: &[Person], makes_links: bool) -> Checked {
    let (mut saved, mut warnings, mut copied) = (String::new(), BTreeSet::new(), 0);
    for at in signs(text) {
        if at < copied {
            continue;
        }
        let rest = &text[at + 1..];
        let warning = match meant(rest, people) {
            Some((person, length)) if makes_links => {
                saved += &text[copied..at];
                // After a bare `!` the link would be a picture.
                if saved.ends_with('!') && !saved.ends_with(r"\!") {
                    saved.insert(saved.len() - 1, '\\');
                }
                saved += &link(person);
                copied = at + 1 + length;
                continue;
            }
            Some((person, length)) => format!(
                "@{} is plain text, so nobody was mentioned by it. Pass --mention to `comment add` or \
                 `comment edit`, or write {}",
                &rest[..length],
                link(person)
            ),
            None => format!(
                "@{} fits no one member, so nobody was mentioned by it. Pass --mention, with a member's \
                 whole name or email address after the @.",
                word(rest)
            ),
        };
        warnings.insert(warning);
    }
    Checked { text: saved + &text[copied..], warnings: Warnings(warnings) }
}

/// Where an `@` starts a word, outside code and links. The server itself reads `@all`.
fn signs(text: &str) -> Vec<usize> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Link { .. } | Tag::Image { .. }) => depth += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Link | TagEnd::Image) => depth -= 1,
            Event::Text(_) if depth == 0 => {
                found.extend(text[range.clone()].match_indices('@').map(|(at, _)| range.start + at));
            }
            _ => {}
        }
    }
    found.retain(|&at| {
        let is_inside_word =
            text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || r"@_-/\".contains(c));
        let word = word(&text[at + 1..]);
        !is_inside_word && !word.is_empty() && word != "all" && !word.contains('/')
    });
    found
}

fn word(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"@_-/.".contains(c)).unwrap_or(text.len());
    text[..end].trim_end_matches('.')
}

/// The one person whose name, first name or address starts the text, and how long that is. The longest wins.
fn meant<'a>(text: &str, people: &'a [Person]) -> Option<(&'a Person, usize)> {
    let starts = |name: &&str| {
        text.get(..name.len()).is_some_and(|start| start.to_lowercase() == name.to_lowercase())
            && word(&text[name.len()..]).is_empty()
    };
    let length = |person: &Person| {
        let first_name = person.name.split(' ').next().unwrap_or_default();
        [person.name.as_str(), first_name, person.email.as_str()]
            .into_iter()
            .filter(starts)
            .map(str::len)
            .max()
    };
    let longest = people.iter().filter_map(length).max()?;
    let mut fitting = people.iter().filter(|person| length(person) == Some(longest));
    fitting.next().filter(|_| fitting.next().is_none()).map(|person| (person, longest))
}

fn link(person: &Person) -> String {
    let name = r"\[]`<".chars().fold(person.name.clone(), |name, c| name.replace(c, &format!(r"\{c}")));
    format!("[@{name}](mention://member/{})", person.id)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use uuid::Uuid;

    use super::*;
    use crate::seeded;

    fn people() -> [Person; 3] {
        [(1, "Ada King"), (2, "Bo Li"), (3, "Bo Émile")].map(|(number, name)| Person {
            id: UserId(Uuid::from_u128(number)),
            name: name.to_owned(),
            email: format!("p{number}@example.com"),
        })
    }

    #[test]
    fn a_name_that_fits_one_person_becomes_a_link() {
        let [ada, li, emile] = people().each_ref().map(link);
        let checked =
            check("@ada, **@bo émile** and @p2@example.com. Not @Bo or @Adam!@Ada", &people(), true);
        assert_eq!(checked.text, format!(r"{ada}, **{emile}** and {li}. Not @Bo or @Adam\!{ada}"));
        assert_eq!(checked.warnings.0.len(), 2);
    }

    #[test]
    fn code_links_addresses_and_packages_are_no_mentions() {
        let text = "`@Ada` [@Ada](x) me@ada.test @ada/core \\@Ada @all @ x.test/@ada\n```\n@Ada\n```";
        assert!(signs(text).is_empty());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn text_changes_only_when_asked(text in "(@Ada|@Bo Li|@bo|[ é!`.\n]){0,12}") {
            prop_assert_eq!(&check(&text, &people(), false).text, &text);
            let linked = check(&text, &people(), true).text;
            prop_assert!(linked == text || linked.contains("](mention://member/"));
        }
    }
}
