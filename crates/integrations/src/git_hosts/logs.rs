//! A CI job's log as a person would see it, as only its end is passed on.

/// GitHub Actions goes on after the step that failed, with pages of cleaning up.
const FAILURE: &str = "##[error]";

pub fn readable(log: &str) -> String {
    let mut lines = Vec::from_iter(log.lines().map(shown).filter(|line| !line.trim().is_empty()));
    if let Some(last) = lines.iter().rposition(|line| line.starts_with(FAILURE)) {
        lines.truncate(last + 1);
    }
    lines.join("\n")
}

/// Progress bars and GitLab's section marks are written over after a carriage return.
fn shown(line: &str) -> String {
    let last = without_time(line).trim_end().rsplit('\r').next().unwrap_or_default();
    anstream::adapter::strip_str(last).to_string()
}

fn without_time(line: &str) -> &str {
    match line.split_once(' ') {
        Some((time, rest)) if time.parse::<jiff::Timestamp>().is_ok() => match rest.as_bytes() {
            // GitLab's runner names the stream too.
            [b'0', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] => &rest[4..],
            _ => rest,
        },
        _ => line,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_words_stay_whatever_a_runner_puts_around_them(
            lines in prop::collection::vec(" {0,2}[a-z界][a-z0-9界: ]{0,12}[a-z.]", 1..6),
            time in "|2026-03-01T10:00:00\\.1234567Z |2026-03-01T10:00:00\\.123456Z 0[01][OE][ +]",
            before in "|\u{1b}\\[31;1m|section_start:1:step_script\r\u{1b}\\[0K",
            end in "\n|\r\n|\u{1b}\\[0;m\n",
        ) {
            let log: String = lines.iter().flat_map(|line| [&*time, &before, line, &end]).collect();
            prop_assert_eq!(readable(&log), lines.join("\n"));
        }
    }
}
