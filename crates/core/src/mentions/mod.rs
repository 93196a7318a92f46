//! Whom a text mentions. A link always counts. A plain `@name` counts only from a person, as an
//! agent quotes all sorts of text. Code mentions no one.

mod plain;

use std::collections::HashSet;

use muster_api::{ActorType, AnyId, UserId};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use self::plain::Meaning;
pub(crate) use self::plain::{Name, same_name};
use crate::{Actor, Db, Result, agents, squads, workspaces};

/// How many of a text's `@` are looked up.
const MAX_PLAIN: usize = 200;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Mentions {
    /// Each once. A link can name someone who does not exist.
    pub named: Vec<(ActorType, AnyId)>,
    pub all: bool,
    /// Plain names that fit more than one teammate.
    pub ambiguous: Vec<String>,
}

impl Mentions {
    pub fn read(db: &mut Db, author: &Actor, markdown: &str) -> Result<Self> {
        let is_person = author.require_person().is_ok();
        Self::find(markdown, is_person, || names(db, author))
    }

    pub fn members(&self) -> impl Iterator<Item = UserId> {
        self.named.iter().filter(|(kind, _)| *kind == ActorType::Member).map(|(_, id)| UserId(id.0))
    }

    fn find(markdown: &str, is_person: bool, names: impl FnOnce() -> Result<Vec<Name>>) -> Result<Self> {
        let mut found = Self::default();
        if !(markdown.contains("mention://") || (is_person && markdown.contains('@'))) {
            return Ok(found);
        }
        let (mut signs, mut depth) = (Vec::new(), 0);
        for (event, range) in Parser::new(markdown).into_offset_iter() {
            match event {
                Event::Start(Tag::Link { dest_url, .. }) => {
                    depth += 1;
                    found.all |= &*dest_url == "mention://all/all";
                    found.named.extend(linked(&dest_url));
                }
                Event::Start(Tag::CodeBlock(_) | Tag::Image { .. }) => depth += 1,
                Event::End(TagEnd::CodeBlock | TagEnd::Link | TagEnd::Image) => depth -= 1,
                Event::Text(_) if depth == 0 && is_person => {
                    signs.extend(markdown[range.clone()].match_indices('@').map(|(at, _)| range.start + at));
                }
                _ => {}
            }
        }
        let mut starts: Vec<_> = signs.into_iter().filter_map(|at| plain::after_sign(markdown, at)).collect();
        found.all |= starts.extract_if(.., |text| plain::says_all(text)).count() > 0;
        let names = if starts.is_empty() { Vec::new() } else { names()? };
        for text in starts.into_iter().take(MAX_PLAIN) {
            match plain::meaning(text, &names) {
                Meaning::One(name) => found.named.push((name.kind, name.id)),
                Meaning::Several(typed) if !found.ambiguous.iter().any(|seen| seen == typed) => {
                    found.ambiguous.push(typed.to_owned());
                }
                Meaning::Several(_) | Meaning::Nobody => {}
            }
        }
        let mut seen = HashSet::new();
        found.named.retain(|named| seen.insert(*named));
        Ok(found)
    }
}

/// The Markdown that mentions someone.
pub(crate) fn link(name: &str, kind: ActorType, id: AnyId) -> String {
    let name = r"\[]`<*_".chars().fold(name.to_owned(), |name, c| name.replace(c, &format!(r"\{c}")));
    format!("[@{name}](mention://{kind}/{id})")
}

fn linked(url: &str) -> Option<(ActorType, AnyId)> {
    let (kind, id) = url.strip_prefix("mention://")?.split_once('/')?;
    Some((kind.parse().ok().filter(|kind| *kind != ActorType::System)?, AnyId(id.parse().ok()?)))
}

fn names(db: &mut Db, actor: &Actor) -> Result<Vec<Name>> {
    let mut names = agents::mentionable(db, actor)?;
    names.extend(squads::mentionable(db, actor)?);
    for member in workspaces::members(db, actor)? {
        let first_name = member.name.split(' ').next().unwrap_or_default().to_owned();
        names.extend([member.name, first_name, member.email].map(|text| Name {
            kind: ActorType::Member,
            id: member.user_id.into(),
            text,
            is_retired: false,
        }));
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{assert_linear, mutated};
    use muster_testkit::limit;
    use proptest::prelude::*;
    use proptest::sample::select;
    use uuid::Uuid;

    use super::*;

    const TEAM: [&str; 7] = ["Builder", "API Builder", "API", "Bo", "bo", "Émile", "构建者"];

    fn agent(index: usize) -> (ActorType, AnyId) {
        (ActorType::Agent, AnyId(Uuid::from_u128(index as u128)))
    }

    fn find(text: &str, is_person: bool) -> Mentions {
        let name = |(index, text): (usize, &str)| Name {
            kind: ActorType::Agent,
            id: agent(index).1,
            text: text.to_owned(),
            is_retired: false,
        };
        Mentions::find(text, is_person, || Ok(TEAM.into_iter().enumerate().map(name).collect())).unwrap()
    }

    #[test]
    fn a_name_counts_as_people_type_it() {
        for (text, index) in [
            ("@builder", 0),
            ("Thanks, **@BUILDER**.\r\n", 0),
            ("\u{feff}@Builder's turn", 0),
            ("请@Builder看看", 0),
            ("@API Builder go", 1),
            ("(@api-builder)", 1),
            ("@api_builder:", 1),
            ("@API builders", 2),
            ("@émile?", 5),
            ("@构建者请看", 6),
        ] {
            assert_eq!(find(text, true).named, [agent(index)], "{text}");
            assert_eq!(find(text, false), Mentions::default(), "{text}");
        }
        assert_eq!(find("@Bo, @Bo!", true), Mentions { ambiguous: vec!["Bo".into()], ..Mentions::default() });
    }

    #[test]
    fn addresses_packages_and_longer_words_mention_no_one() {
        for text in [
            "@Builders @builder-2 @builder.io @builder/core me@builder x.test/@builder \\@Builder @ @",
            "@allison me@all.example @all/core @all-hands `@all` [@all](https://a.example)",
        ] {
            assert_eq!(find(text, true), Mentions::default(), "{text}");
        }
    }

    #[test]
    fn all_is_a_word_of_its_own() {
        for text in ["@all", "Hello @All.", "(@all)", "**@all**", "请@all看看", "a\r\n@all\r\n"] {
            assert!(find(text, true).all && !find(text, false).all, "{text}");
        }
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
    ];

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_what_is_outside_code_mentions(
            blocks in prop::collection::vec((select(SETTINGS), select(&[0, 1, 5][..]), any::<bool>()), 0..6),
            newline in select(&["\n", "\r\n"][..]),
            is_person in any::<bool>(),
        ) {
            let (mut text, mut expected) = (String::new(), HashSet::new());
            for ((open, close, counts), index, is_link) in blocks {
                let (name, (kind, id)) = (TEAM[index], agent(index));
                let mention = if is_link { link(name, kind, id) } else { format!("@{name}") };
                text += &format!("{open}{mention}{close}\n\n");
                expected.extend((counts && (is_link || is_person)).then_some((kind, id)));
            }
            let found = find(&text.replace('\n', newline), is_person).named;
            prop_assert_eq!(found.len(), expected.len());
            prop_assert_eq!(HashSet::from_iter(found), expected);
        }

        #[test]
        fn a_link_to_any_name_mentions_only_its_target(name in "[ -~é]{1,20}") {
            let (kind, id) = agent(3);
            prop_assert_eq!(find(&link(&name, kind, id), true).named, [(kind, id)]);
        }

        #[test]
        fn any_text_mentions_only_whom_it_names_and_no_one_once_it_is_quoted(text in mutated(&[SAMPLE])) {
            let (by_person, by_agent) = (find(&text, true), find(&text, false));
            prop_assert!(by_agent.named.iter().all(|named| by_person.named.contains(named)));
            prop_assert!(by_person.ambiguous.iter().all(|name| text.contains(name)));
            prop_assert_eq!(find(&crate::quoting::block(&text), true), Mentions::default());
        }
    }

    const SAMPLE: &str = "> - @API Builder, *@bo* and `@all`: see ![@Émile](a)\n\n\
                          [@B](mention://agent/00000000-0000-0000-0000-000000000003) <me@a.example> @构建者\n";

    #[test]
    fn only_the_first_plain_names_count() {
        let after = |others: usize| find(&format!("{}@Builder", "@nobody ".repeat(others)), true).named.len();
        let most = limit("Plain `@names` that count in a text");
        assert_eq!([after(most - 1), after(most)], [1, 0]);
    }

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        assert_linear(SAMPLE, |text| find(text, true));
    }
}
