use muster_api::{ChangeKind, ChangedFile};

/// Reads `git diff-tree -z --raw --numstat`: a raw record for each file, then their counts in the same order.
pub fn parse(output: &[u8]) -> Vec<ChangedFile> {
    let mut fields = super::fields(output).map(String::from_utf8_lossy).peekable();
    let mut files = Vec::new();
    while let Some(record) = fields.next_if(|field| field.starts_with(':')) {
        let change = match record.rsplit(' ').next().and_then(|status| status.chars().next()) {
            Some('A') => ChangeKind::Added,
            Some('D') => ChangeKind::Deleted,
            Some('R') => ChangeKind::Renamed,
            _ => ChangeKind::Modified,
        };
        let mut path = || fields.next().unwrap_or_default().into_owned();
        let previous_path = (change == ChangeKind::Renamed).then(&mut path);
        files.push(ChangedFile { path: path(), previous_path, change, additions: None, deletions: None });
    }
    for file in &mut files {
        let record = fields.next().unwrap_or_default();
        let mut counts = record.split('\t').map(|count| count.parse().ok());
        (file.additions, file.deletions) = (counts.next().flatten(), counts.next().flatten());
        if file.change == ChangeKind::Renamed {
            // Its two paths follow as fields of their own.
            fields.nth(1);
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{assert_linear, mutated, seeded};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_name_is_read_back_with_its_counts(
            files in prop::collection::vec((mutated(&[":src/a\tb.rs"]), "[ADMT]|R090", prop::option::of(0..999_i64)), 0..6),
        ) {
            let (mut raw, mut counts, mut expected) = (String::new(), String::new(), Vec::new());
            for (name, status, added) in files {
                let path = name.replace('\0', "") + "x";
                let (is_renamed, count) = (status == "R090", added.map_or("-".into(), |added| added.to_string()));
                let names = if is_renamed { format!(":old\0{path}") } else { path.clone() };
                raw += &format!(":100644 100644 1111111 2222222 {status}\0{names}\0");
                counts += &format!("{count}\t{count}\t{}{names}\0", if is_renamed { "\0" } else { "" });
                expected.push((path, is_renamed.then(|| ":old".to_owned()), added));
            }
            let read = parse((raw + &counts).as_bytes()).into_iter();
            prop_assert_eq!(Vec::from_iter(read.map(|file| (file.path, file.previous_path, file.additions))), expected);
        }

        #[test]
        fn damaged_output_gives_no_more_files_than_it_has_records(output in mutated(&[SAMPLE])) {
            prop_assert!(parse(output.as_bytes()).len() <= output.matches(':').count());
        }
    }

    const SAMPLE: &str = ":100644 100644 1 2 R090\0a\0b\0:0 100644 0 3 A\0c\x001\t2\t\0a\0b\0-\t-\tc\0";

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        assert_linear(SAMPLE, |output| parse(output.as_bytes()));
    }
}
