//! The paths that an agent may be limited to.

use globset::GlobBuilder;

use crate::{Error, Result, input};

const PATTERNS: usize = 50;

/// Patterns from the repository's root, as the daemon will read them.
pub(crate) fn checked(patterns: Vec<String>) -> Result<Vec<String>> {
    input::at_most("allowed_paths", patterns.len(), PATTERNS)?;
    let check = |typed: String| {
        let typed = input::line("each of allowed_paths", &typed, 500)?.replace('\\', "/");
        let pattern = typed.trim_start_matches("./").trim_matches('/');
        let refusal = |why: &dyn std::fmt::Display| {
            Error::invalid(format_args!("allowed_paths has {typed:?}, {why}")).hint(
                "Name a file, a directory or a pattern from the repository's root, as in services/orders/**.",
            )
        };
        if pattern.starts_with('!') {
            return Err(refusal(&"but a pattern cannot exclude"));
        }
        if pattern.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            return Err(refusal(&"which is no path inside a repository"));
        }
        GlobBuilder::new(pattern).build().map_err(|error| refusal(error.kind()))?;
        Ok(pattern.to_owned())
    };
    patterns.into_iter().map(check).collect()
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_pattern_stays_inside_the_repository(typed in mutated(&["./services/{a,b}/**/", "docs\\[a-z]*.md"])) {
            match checked(vec![typed]) {
                Ok(patterns) => {
                    let mut parts = std::path::Path::new(&patterns[0]).components();
                    prop_assert!(parts.all(|part| matches!(part, std::path::Component::Normal(_))), "{patterns:?}");
                }
                Err(error) => prop_assert!(error.to_string().contains("allowed_paths"), "{error}"),
            }
        }
    }
}
