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
