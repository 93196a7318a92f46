//! Guessing from a run's output which grant it lacked. The kernel says only "permission denied".

use std::collections::BTreeSet;
use std::path::Path;

use muster_api::{GrantSuggestion, SandboxReport};

use super::paths::{Guard, resolved};
use super::{Grant, Policy};

const SIGNS: [&str; 7] = [
    "permission denied",
    "eacces",
    "operation not permitted",
    "read-only file system",
    "out of pty devices",
    "openpty",
    "gh auth login",
];
const WRITING: [&str; 7] = ["create", "write", "writing", "mkdir", "touch", "remove", "read-only"];
const MAX_DENIALS: usize = 100;
const MAX_SUGGESTIONS: usize = 10;

/// Keeps the lines of `output` that speak of a refusal.
pub fn collect(output: &str, denials: &mut BTreeSet<String>) {
    let mut previous = "";
    for line in output.lines().filter(|line| !line.trim().is_empty() && line.len() < 1000) {
        let lower = line.to_ascii_lowercase();
        if denials.len() < MAX_DENIALS && SIGNS.iter().any(|sign| lower.contains(sign)) {
            // Cargo gives the path on one line, and the cause on a later one.
            denials.insert(if line.contains('/') { line.to_owned() } else { format!("{previous} {line}") });
        } else if line.contains('/') {
            previous = line;
        }
    }
}

pub fn of(
    denials: &BTreeSet<String>,
    report: &SandboxReport,
    policy: &Policy,
    guard: &Guard,
) -> Vec<GrantSuggestion> {
    let hosts =
        report.blocked_hosts.iter().filter_map(|host| Some((host.clone(), Grant::Host(host.parse().ok()?))));
    let mut seen: BTreeSet<String> = report.grants.iter().cloned().collect();
    hosts
        .chain(denials.iter().filter_map(|line| guess(line, policy, guard)))
        .filter(|(_, grant)| guard.check_grant(grant).is_ok() && seen.insert(grant.to_string()))
        .filter_map(|(denied, grant)| Some(GrantSuggestion { denied, command: grant.command()? }))
        .take(MAX_SUGGESTIONS)
        .collect()
}

fn guess(line: &str, policy: &Policy, guard: &Guard) -> Option<(String, Grant)> {
    let lower = line.to_ascii_lowercase();
    if lower.contains("gh auth login") {
        return Some(("the GitHub login".to_owned(), Grant::Gh));
    }
    if ["pty devices", "openpty", "/dev/pts"].iter().any(|sign| lower.contains(sign)) {
        return policy.strict.is_none().then(|| ("/dev/pts".to_owned(), Grant::Ptys));
    }
    let is_writing = WRITING.iter().any(|word| lower.contains(word));
    // What comes first is often the program that complains.
    paths_in(line).into_iter().rev().find_map(|denied| {
        let path = resolved(Path::new(denied));
        let is_under = |rules: &[std::path::PathBuf]| rules.iter().any(|rule| path.starts_with(rule));
        let grant = if denied.ends_with("docker.sock") {
            Grant::Docker
        } else if guard.is_private(&path) || is_under(&policy.write) {
            return None;
        } else if path.metadata().is_ok_and(|file| muster_platform::is_socket(&file)) {
            Grant::Socket(path)
        } else if is_under(&policy.read) {
            // Writing to the system or a toolchain would be a way out.
            return None;
        } else if path.exists() {
            if is_writing { Grant::Write(path) } else { Grant::Read(path) }
        } else {
            let directory = path.ancestors().find(|above| above.exists())?;
            if directory == resolved(Path::new("/tmp")) {
                Grant::Tmp
            } else {
                Grant::Write(directory.to_owned())
            }
        };
        Some((denied.to_owned(), grant))
    })
}

/// The absolute paths in a line. One in quotes may hold spaces.
fn paths_in(line: &str) -> Vec<&str> {
    const QUOTES: [char; 5] = ['\'', '"', '`', '‘', '’'];
    let mut paths = Vec::new();
    let mut rest = line;
    while let Some(at) = rest.find('/') {
        let (before, from) = rest.split_at(at);
        let is_quoted = before.ends_with(QUOTES);
        let end =
            from.find(|c: char| QUOTES.contains(&c) || c.is_control() || (!is_quoted && " :,;)".contains(c)));
        let (path, after) = from.split_at(end.unwrap_or(from.len()));
        if before.ends_with("unix:") {
            paths.push(path.strip_prefix("//").unwrap_or(path));
        } else if !before.ends_with(|c: char| c.is_alphanumeric() || ".~".contains(c))
            && !path.starts_with("//")
        {
            paths.push(path);
        }
        rest = after;
    }
    paths
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::seeded;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn paths_are_found_as_tools_print_them() {
        for (line, paths) in [
            ("cat: /srv/data.csv: Permission denied", &["/srv/data.csv"][..]),
            ("/bin/sh: 1: cannot create /tmp/x: Permission denied", &["/bin/sh", "/tmp/x"]),
            ("PermissionError: [Errno 13] Permission denied: '/srv/my data'", &["/srv/my data"]),
            ("mkdir: cannot create directory ‘/srv/new’: Permission denied", &["/srv/new"]),
            (
                "permission denied at unix:///var/run/docker.sock: Get http://host/x",
                &["/var/run/docker.sock"],
            ),
            ("./build/run.sh: Permission denied", &[]),
        ] {
            assert_eq!(paths_in(line), paths, "{line}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn whatever_a_run_prints_stays_one_argument(line in "[/a $;'\"`‘’(\\\\é\t*]{0,30}") {
            for path in paths_in(&line) {
                let words = shlex::split(&Grant::Read(path.into()).command().unwrap()).unwrap();
                prop_assert_eq!(words, ["muster", "sandbox", "grant", "read", path]);
            }
        }
    }
}
