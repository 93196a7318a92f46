//! A host's address, and which Git URLs are on it. Pure.

use muster_api::GitProvider;
use url::Url;

use crate::{Error, Result, input};

/// Takes what people paste: a bare name, a slash at the end, or the address of the API.
pub(super) fn site(provider: GitProvider, typed: Option<&str>) -> Result<String> {
    let typed = match (typed.filter(|url| !url.trim().is_empty()), provider) {
        (Some(typed), _) => input::line("url", typed, input::URL_CHARS)?,
        (None, GitProvider::Github) => "github.com".to_owned(),
        (None, GitProvider::Gitlab) => "gitlab.com".to_owned(),
        (None, _) => return Err(Error::invalid(format_args!("url is needed for {provider}"))),
    };
    let url = Url::parse(&if typed.contains("://") { typed } else { format!("https://{typed}") })
        .ok()
        .filter(|url| {
            matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
        });
    let url = url.ok_or_else(|| {
        Error::invalid(
            "url must be the host's address, such as https://git.example.com, with no user or password",
        )
    })?;
    Ok(match url.host_str() {
        Some("github.com" | "www.github.com" | "api.github.com") => "https://github.com".to_owned(),
        Some("gitlab.com" | "www.gitlab.com") => "https://gitlab.com".to_owned(),
        _ => {
            let folder = url.path().split("/api/v").next().unwrap_or_default();
            url.origin().ascii_serialization() + folder.trim_end_matches('/')
        }
    })
}

/// The path, in lower case as the hosts ignore case, of a repository that is on `site`.
pub(super) fn repository_on(provider: GitProvider, site: &str, git_url: &str) -> Option<String> {
    let site = Url::parse(site).ok()?;
    let url = match git_url.split_once(':') {
        Some((host, path)) if !path.starts_with("//") => Url::parse(&format!("ssh://{host}/{path}")),
        _ => Url::parse(git_url),
    };
    let url = url.ok()?;
    let (host, own) = (url.host_str()?.to_lowercase(), site.host_str()?);
    let path = if matches!(url.scheme(), "http" | "https") {
        let is_here = host.strip_prefix("www.").is_some_and(|host| host == own) || host == own;
        let below = url.path().strip_prefix(site.path().trim_end_matches('/'))?.strip_prefix('/');
        below.filter(|_| is_here && url.port() == site.port())?
    } else {
        // GitHub and GitLab take SSH on port 443 under these names.
        ["", "ssh.", "altssh."]
            .iter()
            .any(|alias| host.strip_prefix(alias) == Some(own))
            .then_some(url.path())?
    };
    let path = path.trim_matches('/').to_lowercase();
    let path = path.strip_suffix(".git").unwrap_or(&path);
    let is_name = |part: &str| {
        !matches!(part, "" | "." | ".." | "-")
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let depth = path.split('/').count();
    let fits = depth == 2 || (depth > 2 && provider == GitProvider::Gitlab);
    (fits && path.split('/').all(is_name)).then(|| path.to_owned())
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_address_is_taken_as_it_is_pasted() {
        for (typed, expected) in [
            ("", Some("https://github.com")),
            ("https://API.github.com/", Some("https://github.com")),
            ("github.com/acme/shop", Some("https://github.com")),
            (" Git.Example.com/api/v3/ ", Some("https://git.example.com")),
            ("http://example.com:3000/git/", Some("http://example.com:3000/git")),
            ("https://me:secret@example.com", None),
            ("ftp://example.com", None),
        ] {
            assert_eq!(site(GitProvider::Github, Some(typed)).ok().as_deref(), expected, "{typed}");
        }
    }

    #[test]
    fn a_repository_is_on_one_host_only() {
        let on = |site, url| repository_on(GitProvider::Gitea, site, url);
        assert_eq!(on("https://example.com/git", "https://example.com/git/a/b").as_deref(), Some("a/b"));
        assert_eq!(on("https://example.com/git", "git@example.com:a/b.git").as_deref(), Some("a/b"));
        for url in [
            "https://example.com.evil.test/a/b",
            "https://example.com:3000/a/b",
            "https://example.com@evil.test/a/b",
            "https://example.com/a/b/c",
            "https://example.com/a/b%2F..",
            "/srv/example.com/a/b",
        ] {
            assert_eq!(on("https://example.com", url), None, "{url}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_way_to_clone_gives_the_same_path(
            path in "[A-Za-z][A-Za-z0-9_-]{0,8}(/[A-Za-z][A-Za-z0-9_-]{0,8}){1,3}",
            start in prop::sample::select(vec![
                "https://GitLab.com/", "https://me@gitlab.com/", "git@gitlab.com:", "git@gitlab.com:/",
                "ssh://git@gitlab.com:2222/", "ssh://git@altssh.gitlab.com:443/",
            ]),
            end in prop::sample::select(vec!["", "/", ".git", ".git/"]),
        ) {
            let found = repository_on(GitProvider::Gitlab, "https://gitlab.com", &format!("{start}{path}{end}"));
            prop_assert_eq!(found, Some(path.to_lowercase()));
        }

        #[test]
        fn a_stored_address_reads_as_itself(typed in mutated(&["https://Git.Example.com:3000/git/api/v1/", "gitlab.com/a"])) {
            if let Ok(stored) = site(GitProvider::Gitea, Some(&typed)) {
                prop_assert_eq!(&site(GitProvider::Gitea, Some(&stored)).unwrap(), &stored);
            }
        }

        /// The path goes into requests that carry the host's token.
        #[test]
        fn a_path_stays_below_its_host(url in mutated(&["https://a.test/x/y.git", "git@a.test:x/y/z", "ssh://a.test:22/x/y"])) {
            if let Some(path) = repository_on(GitProvider::Gitlab, "https://a.test", &url) {
                let address = format!("https://a.test/repos/{path}");
                prop_assert_eq!(Url::parse(&address).unwrap().to_string(), address);
            }
        }
    }
}
