//! The numbers of `docs/limits.md`, so that tests hold the product to what that page says.

use std::sync::LazyLock;

/// Tests run in their crate's directory.
static PAGE: LazyLock<String> =
    LazyLock::new(|| std::fs::read_to_string("../../docs/limits.md").expect("docs/limits.md"));

/// The number in the row whose first cell is `what`. A size is in bytes.
#[track_caller]
pub fn limit(what: &str) -> usize {
    let Some((_, cell)) = rows().find(|(name, _)| *name == what) else {
        panic!("docs/limits.md has no row {what:?}")
    };
    let mut words = cell.split_whitespace().map(|word| word.replace([',', ';'], ""));
    let number: usize =
        words.next().and_then(|word| word.parse().ok()).expect("a limit starts with a number");
    match words.next().as_deref() {
        Some("KiB") => number << 10,
        Some("MiB") => number << 20,
        Some("GiB") => number << 30,
        _ => number,
    }
}

fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = PAGE.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
    rows.filter(|(what, _)| *what != "What")
        .map(|(what, rest)| (what, rest.split('|').next().unwrap_or(rest)))
}

#[cfg(test)]
mod tests {
    use std::fs::read_to_string;

    use walkdir::WalkDir;

    use super::*;

    /// Each source file and table of cases, with its path from `crates/`.
    fn sources() -> Vec<(String, String)> {
        let paths = WalkDir::new("..").into_iter().map(|entry| entry.unwrap().into_path());
        let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "rs" || it == "txt"));
        paths.map(|path| (path.to_string_lossy()[3..].to_owned(), read_to_string(&path).unwrap())).collect()
    }

    /// Of a constant such as `64 << 10` or `Duration::from_secs(50)`.
    fn value(expression: &str) -> Option<usize> {
        let expression = expression.trim_start_matches("Duration::from_secs(").trim_end_matches(')');
        let (number, shift) = expression.split_once(" << ").unwrap_or((expression, "0"));
        Some(number.replace('_', "").parse::<usize>().ok()? << shift.parse::<u32>().ok()?)
    }

    #[test]
    fn the_page_agrees_with_the_constants() {
        let (sources, table) = (sources(), read_to_string("src/limits/constants.txt").unwrap());
        let mut faults = Vec::new();
        for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            let [what, place, name] = line.split(" | ").collect::<Vec<_>>()[..] else { panic!("{line}") };
            let within = sources.iter().filter(|(path, _)| path.starts_with(place));
            let definitions = within.filter_map(|(_, text)| text.split_once(&format!("const {name}:")));
            let values = definitions.map(|(_, rest)| value(rest.split_once("= ")?.1.split(';').next()?));
            let values = Vec::from_iter(values);
            if values != [Some(limit(what))] {
                faults.push(format!(
                    "{what}: the page says {}, and {name} in {place} is {values:?}",
                    limit(what)
                ));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    #[test]
    fn every_limit_has_a_test() {
        let all: String = sources().into_iter().map(|(_, text)| text).collect();
        let is_tested =
            |what: &&str| all.contains(&format!("\n{what} | ")) || all.contains(&format!("{what:?}"));
        let untested = Vec::from_iter(rows().map(|(what, _)| what).filter(|what| !is_tested(what)));
        assert!(rows().count() > 100 && untested.is_empty(), "{untested:#?}");
    }
}
