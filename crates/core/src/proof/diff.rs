//! Reads a patch that `git diff-tree --patch` wrote.

use muster_api::{ChangeKind, FileDiff, Hunk};

const FILE_START: &str = "diff --git ";
const PLAIN_MODE: &str = "100644";

/// Takes anything. Of a patch that was cut, the last file is as far as it got.
pub fn parse(patch: &[u8]) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    // Not `lines`, which would hide a carriage return that the change added.
    for line in String::from_utf8_lossy(patch).split_terminator('\n') {
        if let Some(names) = line.strip_prefix(FILE_START) {
            files.push(blank(names));
        } else if let Some(file) = files.last_mut() {
            read(file, line);
        }
    }
    files.dedup_by(retyped);
    files
}

fn blank(names: &str) -> FileDiff {
    // The two names are as long as each other, unless a rename follows and gives them again.
    let new = names.get(names.len() / 2 + 1..).unwrap_or_default();
    FileDiff {
        path: unquoted(new).get(2..).unwrap_or_default().to_owned(),
        previous_path: None,
        change: ChangeKind::Modified,
        mode: None,
        binary: false,
        additions: 0,
        deletions: 0,
        hunks: Vec::new(),
    }
}

fn read(file: &mut FileDiff, line: &str) {
    if let Some(hunk) = line.strip_prefix("@@ ").and_then(hunk) {
        file.hunks.push(hunk);
    } else if let Some(hunk) = file.hunks.last_mut() {
        file.additions += i64::from(line.starts_with('+'));
        file.deletions += i64::from(line.starts_with('-'));
        hunk.lines.push(line.to_owned());
    } else if let Some(mode) = line.strip_prefix("new file mode ") {
        (file.change, file.mode) = (ChangeKind::Added, (mode != PLAIN_MODE).then(|| mode.to_owned()));
    } else if let Some(mode) = line.strip_prefix("new mode ") {
        file.mode = Some(mode.to_owned());
    } else if line.starts_with("deleted file mode ") {
        file.change = ChangeKind::Deleted;
    } else if let Some(path) = line.strip_prefix("rename from ") {
        (file.change, file.previous_path) = (ChangeKind::Renamed, Some(unquoted(path)));
    } else if let Some(path) = line.strip_prefix("rename to ") {
        file.path = unquoted(path);
    } else if line.starts_with("Binary files ") {
        file.binary = true;
    }
}

/// From `-1,3 +1,4 @@ heading`.
fn hunk(header: &str) -> Option<Hunk> {
    let (ranges, heading) = header.split_once(" @@")?;
    let (old, new) = ranges.strip_prefix('-')?.split_once(" +")?;
    let start = |range: &str| range.split(',').next()?.parse().ok();
    Some(Hunk {
        old_start: start(old)?,
        new_start: start(new)?,
        heading: heading.trim().to_owned(),
        lines: Vec::new(),
    })
}

/// Git shows a file that became a link, or the reverse, as one removed and one added.
fn retyped(added: &mut FileDiff, removed: &mut FileDiff) -> bool {
    let is_same = added.path == removed.path;
    if is_same {
        removed.change = ChangeKind::Modified;
        removed.additions += added.additions;
        removed.deletions += added.deletions;
        removed.mode = added.mode.take().or(Some(PLAIN_MODE.to_owned()));
        removed.binary |= added.binary;
        removed.hunks.append(&mut added.hunks);
    }
    is_same
}

/// Undoes the C-style quotes that git puts around a name with unusual characters.
fn unquoted(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut rest, mut plain) = (quoted.bytes(), Vec::new());
    while let Some(byte) = rest.next() {
        plain.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                rest.by_ref().take(2).fold(first - b'0', |value, digit| value << 3 | digit & 7)
            }
            Some(letter) => {
                b"abtnvfr".iter().zip(7..).find(|(it, _)| **it == letter).map_or(letter, |(_, code)| code)
            }
        });
    }
    String::from_utf8_lossy(&plain).into_owned()
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{assert_linear, mutated};
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_modes_and_lines_that_look_like_headers_are_read() {
        let patch = concat!(
            "diff --git a/my notes b/my notes\nold mode 100644\nnew mode 100755\n--- a/my notes\t\n",
            "+++ b/my notes\t\n@@ -3 +3,2 @@ fn total()\n--- a/x\n+++ b/x\r\n+diff --git a/y b/y\n",
            "diff --git a/old \"b/n\\tew\\303\\251\"\nrename from old\nrename to \"n\\tew\\303\\251\"\n",
            "diff --git \"a/l\\\"ogo\" \"b/l\\\"ogo\"\nnew file mode 100644\nBinary files /dev/null and b/logo differ\n",
        );
        let [notes, renamed, logo] = &parse(patch.as_bytes())[..] else { panic!() };
        assert_eq!((&*notes.path, notes.mode.as_deref()), ("my notes", Some("100755")));
        assert_eq!((notes.additions, notes.deletions), (2, 1));
        let Hunk { old_start: 3, new_start: 3, heading, lines } = &notes.hunks[0] else { panic!() };
        assert_eq!((&**heading, &*lines[1]), ("fn total()", "+++ b/x\r"));
        assert_eq!((&*renamed.path, renamed.previous_path.as_deref()), ("n\tewé", Some("old")));
        assert_eq!((&*logo.path, logo.change, logo.binary), ("l\"ogo", ChangeKind::Added, true));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_content_can_hide_a_line_or_pass_for_a_file(
            lines in prop::collection::vec("[ +-](diff --git |@@ -1 \\+1 @@|rename to |\r)?.{0,6}", 0..8),
            noise in "(diff --git )?[\"\\\\0-9é\n ]{0,12}",
        ) {
            parse(noise.as_bytes());
            let body: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
            let files = parse(format!("diff --git a/f b/f\n@@ -1 +1 @@\n{body}").as_bytes());
            prop_assert_eq!((files.len(), &*files[0].path, files[0].hunks.len()), (1, "f", 1));
            prop_assert_eq!(&files[0].hunks[0].lines, &lines);
        }

        #[test]
        fn a_name_is_read_as_git_quotes_it(name in mutated(&["src/my \"notes\".md"])) {
            let spelled = |byte: u8| match byte {
                b'"' | b'\\' | b'\t' | b'\n' => byte.escape_ascii().to_string(),
                b' '..=b'~' => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            let quoted: String = name.bytes().map(spelled).collect();
            prop_assert_eq!(&parse(format!("diff --git \"a/{quoted}\" \"b/{quoted}\"\n").as_bytes())[0].path, &name);
        }

        #[test]
        fn the_counts_of_a_damaged_patch_are_those_of_its_lines(patch in mutated(&[SAMPLE])) {
            for file in parse(patch.as_bytes()) {
                let marked = |mark| file.hunks.iter().flat_map(|it| &it.lines).filter(|it| it.starts_with(mark)).count();
                prop_assert_eq!([file.additions, file.deletions], ['+', '-'].map(|mark| marked(mark) as i64));
            }
        }
    }

    const SAMPLE: &str = "diff --git a/f b/f\ndeleted file mode 100644\n@@ -1 +0,0 @@ top\n-a\n\
                          diff --git a/f b/f\nnew file mode 120000\n@@ -0,0 +1 @@\n+b\n\
                          diff --git a/g \"b/\\303\\251\"\nrename from g\nrename to \"\\303\\251\"\n";

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        assert_linear(SAMPLE, |patch| parse(patch.as_bytes()));
    }
}
