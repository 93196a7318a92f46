//! Finds the one thing in a list that a person means.

use anyhow::{Result, bail};
use muster_api::AnyId;
use uuid::Uuid;

use crate::error::{Exit, Problem};

/// An error lists this many of the things that fit.
const MAX_LISTED: usize = 12;

pub trait Named {
    /// As in "no project matches".
    const KIND: &str;
    /// The command that lists them.
    const LIST: &str;
    /// How many leading digits of an id name it.
    const SHORTEST_ID: usize = 4;

    fn id(&self) -> AnyId;

    fn name(&self) -> &str;

    /// A unique second name, such as a slug or an email address.
    fn handle(&self) -> Option<&str> {
        None
    }

    /// One that is out of use is not found by a few letters, only by whole words of its name.
    fn is_retired(&self) -> bool {
        false
    }
}

/// How well a reference fits, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    PartOfName,
    /// A short id does not beat a name: `cafe` could be either, and guessing would be wrong half the time.
    NameOrShortId,
    Unique,
}

/// The item that fits best. A tie is an error.
pub fn pick<T: Named>(reference: &str, items: Vec<T>) -> Result<T> {
    choose(reference, best(reference, items))
}

/// For what cannot be undone, part of a name is not enough.
pub fn pick_exactly<T: Named>(reference: &str, items: Vec<T>) -> Result<T> {
    let item = pick(reference, items)?;
    if fit(reference, &item) == Some(Fit::PartOfName) {
        bail!(
            Problem::new(format!("`{reference}` is only part of the name of {}", describe(&item)))
                .hint("This cannot be undone, so give the whole name or the id.")
        );
    }
    Ok(item)
}

/// The items that fit, and that no other item fits better than.
pub fn best<T: Named>(reference: &str, mut items: Vec<T>) -> Vec<T> {
    let best = items.iter().filter_map(|item| fit(reference, item)).max();
    items.retain(|item| best.is_some() && fit(reference, item) == best);
    items
}

/// The only match, or an error that lists the matches.
pub fn choose<T: Named>(reference: &str, mut matches: Vec<T>) -> Result<T> {
    if matches.len() > 1 {
        let mut listed: Vec<_> = matches.iter().take(MAX_LISTED).map(describe).collect();
        if matches.len() > MAX_LISTED {
            listed.push(format!("and {} more", matches.len() - MAX_LISTED));
        }
        let message = format!("`{reference}` fits more than one {}:\n  {}", T::KIND, listed.join("\n  "));
        bail!(Problem::new(message).hint("Give its id, or more of the name if they differ."));
    }
    matches.pop().ok_or_else(|| {
        // The server would have answered 404 for a whole id.
        let exit = if whole_id(reference).is_some() { Exit::NotFound } else { Exit::Failure };
        let problem = Problem::new(format!("no {} matches `{reference}`", T::KIND));
        problem.hint(format!("See {}.", T::LIST)).exit(exit).into()
    })
}

fn fit<T: Named>(reference: &str, item: &T) -> Option<Fit> {
    if let Some(id) = whole_id(reference) {
        return (item.id().0 == id).then_some(Fit::Unique);
    }
    let wanted = fold(reference);
    let name = fold(item.name());
    if wanted.is_empty() {
        None
    } else if item.handle().is_some_and(|handle| fold(handle) == wanted) {
        Some(Fit::Unique)
    } else if name == wanted || starts_id::<T>(&wanted, item.id()) {
        Some(Fit::NameOrShortId)
    } else if item.is_retired() {
        format!(" {name} ").contains(&format!(" {wanted} ")).then_some(Fit::PartOfName)
    } else {
        name.contains(&wanted).then_some(Fit::PartOfName)
    }
}

fn fold(name: &str) -> String {
    name.trim().trim_start_matches('@').to_lowercase()
}

fn starts_id<T: Named>(text: &str, id: AnyId) -> bool {
    let digits = text.replace('-', "");
    digits.len() >= T::SHORTEST_ID && id.0.simple().to_string().starts_with(&digits)
}

/// An id on its own, or in a link such as `[@Name](mention://member/<id>)`.
fn whole_id(reference: &str) -> Option<Uuid> {
    let reference = reference.trim();
    match reference.rsplit_once("mention://") {
        Some((_, link)) => link.trim_end_matches(')').split_once('/')?.1.parse().ok(),
        None => reference.parse().ok(),
    }
}

fn describe<T: Named>(item: &T) -> String {
    let handle = item.handle().map(|handle| format!("{handle}, ")).unwrap_or_default();
    format!("{} ({handle}{})", item.name(), item.id())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    #[derive(Debug, Clone, PartialEq)]
    struct Thing(Uuid, String);

    impl Named for Thing {
        const KIND: &str = "thing";
        const LIST: &str = "`muster thing list`";

        fn id(&self) -> AnyId {
            AnyId(self.0)
        }

        fn name(&self) -> &str {
            &self.1
        }
    }

    fn things() -> Vec<Thing> {
        let thing = |lead: u32, name: &str| Thing(Uuid::from_fields(lead, 0, 0, &[0; 8]), name.to_owned());
        vec![
            thing(0x1111_aaaa, "Builder"),
            thing(0x1111_bbbb, "Builder Two"),
            thing(0xcafe_0000, "Émile"),
            thing(0x2222_0000, "Cafe"),
        ]
    }

    fn picked(reference: &str) -> Result<String, String> {
        pick(reference, things()).map(|thing| thing.1).map_err(|error| error.to_string())
    }

    #[test]
    fn a_whole_name_beats_part_of_one() {
        assert_eq!(picked("@builder").unwrap(), "Builder");
        assert_eq!(picked("two").unwrap(), "Builder Two");
        assert_eq!(picked("éMI").unwrap(), "Émile");
    }

    #[test]
    fn a_short_id_has_at_least_four_digits() {
        assert_eq!(picked("1111B").unwrap(), "Builder Two");
        assert_eq!(picked("222").unwrap_err(), "no thing matches `222`");
    }

    #[test]
    fn a_tie_lists_what_fits() {
        for reference in ["build", "1111"] {
            let error = picked(reference).unwrap_err();
            assert!(
                error.contains("Builder (1111aaaa-") && error.contains("Builder Two (1111bbbb-"),
                "{error}"
            );
        }
        assert!(picked("cafe").unwrap_err().contains("more than one"));
    }

    #[test]
    fn nothing_matches_an_empty_reference() {
        assert!(pick("@", things().split_off(3)).is_err());
    }

    #[test]
    fn destruction_needs_more_than_part_of_a_name() {
        assert!(pick_exactly("two", things()).is_err());
        assert!(pick_exactly("builder two", things()).is_ok());
    }

    fn some_things() -> impl Strategy<Value = Vec<Thing>> {
        let thing = (any::<u128>(), "[x-zX]{1,3}").prop_map(|(id, name)| Thing(Uuid::from_u128(id), name));
        prop::collection::vec(thing, 1..8)
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_id_or_its_mention_always_finds_its_thing(things in some_things(), index: prop::sample::Index) {
            let wanted = index.get(&things);
            for reference in [wanted.0.to_string().to_uppercase(), format!("[@x](mention://agent/{})", wanted.0)] {
                prop_assert_eq!(&pick(&reference, things.clone()).unwrap(), wanted);
            }
        }

        #[test]
        fn a_name_finds_its_thing_unless_it_is_shared(things in some_things(), index: prop::sample::Index) {
            let wanted = index.get(&things);
            let is_shared = things.iter().filter(|thing| thing.1.eq_ignore_ascii_case(&wanted.1)).count() > 1;
            prop_assert_eq!(pick(&wanted.1, things.clone()).ok(), (!is_shared).then(|| wanted.clone()));
        }

        #[test]
        fn the_order_of_the_list_never_decides(things in some_things(), reference in "[x-z]{1,2}") {
            let reversed = things.iter().rev().cloned().collect();
            prop_assert_eq!(pick(&reference, things).ok(), pick(&reference, reversed).ok());
        }
    }
}
