//! What an address that someone pasted points to.

use anyhow::{Context, Result, bail, ensure};
use muster_api::SKILL_MD;
use url::Url;

use super::Settings;

const MAX_URL_BYTES: usize = 2_000;
/// How many parts of a path are tried as the name of a branch.
const MAX_BRANCH_PARTS: usize = 4;

#[derive(Debug, PartialEq)]
pub enum Location {
    Repository(Repository),
    Archive(Url),
    ClawHub { owner: Option<String>, slug: String },
}

#[derive(Debug, PartialEq)]
pub struct Repository {
    pub url: Url,
    /// A branch, tag or commit and then a folder, as in a host's web address. Empty for the default branch.
    pub place: Vec<String>,
    pub skill: Option<String>,
}

impl Location {
    pub fn parse(text: &str, settings: &Settings) -> Result<Self> {
        ensure!(text.len() <= MAX_URL_BYTES, "the address is over the limit of {MAX_URL_BYTES} bytes");
        let url = web_url(text.trim())?;
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the address holds a login, which every member would see; import a private skill from its folder"
        );
        let parts = Vec::from_iter(url.path().split('/').filter(|part| !part.is_empty()).map(decode));
        let parts = Vec::from_iter(parts.iter().map(String::as_str));
        let host = url.host_str().unwrap_or_default().trim_start_matches("www.");
        let revision = url.fragment().map(decode).unwrap_or_default();
        let revision = Vec::from_iter(revision.split_terminator('/'));
        let at = |repository: &[&str], place: &[&str]| {
            let base = if host == "github.com" { settings.github.clone() } else { url.join("/")? };
            Ok(Self::Repository(Repository::new(join(&base, repository), place)))
        };
        // ClawHub has a page for each skill on Skills.sh.
        let page = match (host, &parts[..]) {
            ("clawhub.ai", ["skills-sh", rest @ ..]) => ("skills.sh", rest),
            page => page,
        };
        match page {
            ("clawhub.ai", [slug]) => Ok(Self::ClawHub { owner: None, slug: (*slug).to_owned() }),
            ("clawhub.ai", [owner, slug] | [owner, "skills", slug]) => {
                let owner = Some(owner.trim_start_matches('@').to_owned()).filter(|owner| owner != "skills");
                Ok(Self::ClawHub { owner, slug: (*slug).to_owned() })
            }
            ("clawhub.ai", _) => bail!("a skill on ClawHub has an address like clawhub.ai/OWNER/skills/NAME"),
            ("skills.sh", [owner, repository, skill @ ..]) if skill.len() <= 1 && *owner != "site" => {
                let repository = Repository::new(join(&settings.github, &[owner, repository]), &[]);
                Ok(Self::Repository(Repository {
                    skill: skill.first().map(|&skill| skill.to_owned()),
                    ..repository
                }))
            }
            ("skills.sh", _) => {
                bail!("a skill on Skills.sh has an address like skills.sh/OWNER/REPOSITORY/NAME")
            }
            ("github.com", [owner, repository, "tree" | "blob", place @ ..]) => {
                at(&[owner, repository], place)
            }
            // GitLab.
            _ if let Some(dash) =
                parts.windows(2).position(|pair| matches!(pair, ["-", "tree" | "blob"])) =>
            {
                at(&parts[..dash], &parts[dash + 2..])
            }
            // Gitea and Forgejo.
            (_, [owner, repository, "src", "branch" | "tag" | "commit", place @ ..]) => {
                at(&[owner, repository], place)
            }
            (_, [.., last]) if is_file(last) => Ok(Self::Archive(url.clone())),
            _ => at(&parts, &revision),
        }
    }
}

impl Repository {
    pub fn new(url: Url, place: &[&str]) -> Self {
        let place = match place {
            [folder @ .., file] if file.eq_ignore_ascii_case(SKILL_MD) => folder,
            _ => place,
        };
        Self { url, place: place.iter().map(|&part| part.to_owned()).collect(), skill: None }
    }

    pub fn name(&self) -> String {
        decode(self.url.path().rsplit('/').next().unwrap_or_default().trim_end_matches(".git"))
    }

    /// The ways to split `place` into a revision and a folder, since a branch's name can hold a slash.
    pub fn readings(&self) -> Vec<(String, String)> {
        if self.place.is_empty() {
            return vec![("HEAD".to_owned(), String::new())];
        }
        let splits = (1..=self.place.len().min(MAX_BRANCH_PARTS)).map(|end| self.place.split_at(end));
        let readings = splits.map(|(revision, folder)| (revision.join("/"), folder.join("/")));
        // These would make it a refspec.
        readings
            .filter(|(revision, _)| !revision.contains([':', '*', '^']) && !revision.starts_with('+'))
            .collect()
    }
}

/// `base` with `parts` added to its path.
pub fn join(base: &Url, parts: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(parts);
    }
    url
}

/// The server has no keys of its own, so a repository's SSH or `git:` address stands for its HTTPS one.
fn web_url(text: &str) -> Result<Url> {
    let web = match text.split_once("://") {
        Some((scheme, rest)) => match &*scheme.to_lowercase() {
            "http" | "https" => text.to_owned(),
            "ssh" | "git" => {
                let url = Url::parse(text).context("the address is not a URL")?;
                let fragment = rest.find('#').map_or("", |start| &rest[start..]);
                format!("https://{}{}{fragment}", url.host_str().unwrap_or_default(), url.path())
            }
            _ => bail!("a skill cannot be fetched over {scheme:.20}"),
        },
        None => match text.strip_prefix("git@").and_then(|rest| rest.split_once(':')) {
            Some((host, path)) => format!("https://{host}/{path}"),
            None if text.starts_with(['/', '.', '~']) => {
                bail!("the address is a path; upload the folder instead")
            }
            None => format!("https://{text}"),
        },
    };
    web.parse().context("the address is not a URL")
}

fn is_file(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with(".zip") || name.ends_with(".skill") || name == "skill.md"
}

fn decode(part: &str) -> String {
    let field = format!("={}", part.replace('+', "%2B").replace('&', "%26"));
    url::form_urlencoded::parse(field.as_bytes()).map(|(_, value)| value).collect()
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{mutated, seeded};
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> String {
        match Location::parse(text, &Settings::default()) {
            Ok(Location::Repository(Repository { url, place, skill })) => {
                format!("{url} {} {}", place.join("/"), skill.unwrap_or_default()).trim().to_owned()
            }
            Ok(Location::Archive(url)) => format!("file {url}"),
            Ok(Location::ClawHub { owner, slug }) => format!("clawhub {owner:?} {slug}"),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn addresses_are_read_as_people_copy_them() {
        let cases = [
            (" github.com/acme/kit/ ", "https://github.com/acme/kit"),
            ("https://www.github.com/acme/kit/tree/main/a%20b?tab=x", "https://github.com/acme/kit main/a b"),
            ("https://github.com/acme/kit/blob/v1/pdf/SKILL.md#L3", "https://github.com/acme/kit v1/pdf"),
            ("git@git.example:acme/kit.git#v2", "https://git.example/acme/kit.git v2"),
            ("ssh://git@git.example:2222/acme/kit.git", "https://git.example/acme/kit.git"),
            ("https://git.example/a/b/kit/-/blob/main/pdf/SKILL.md", "https://git.example/a/b/kit main/pdf"),
            ("https://git.example/acme/kit/src/branch/main/pdf", "https://git.example/acme/kit main/pdf"),
            ("https://www.skills.sh/acme/kit/pdf", "https://github.com/acme/kit  pdf"),
            ("https://clawhub.ai/acme/skills/pdf", "clawhub Some(\"acme\") pdf"),
            ("clawhub.ai/skills-sh/acme/kit/pdf", "https://github.com/acme/kit  pdf"),
            ("clawhub.ai/pdf", "clawhub None pdf"),
            ("https://files.example/src/pdf.skill", "file https://files.example/src/pdf.skill"),
            ("file:///srv/kit", "a skill cannot be fetched over file"),
            ("/srv/kit", "the address is a path; upload the folder instead"),
            ("ext::sh -c true", "the address is not a URL"),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text), expected, "{text}");
        }
        assert!(read("https://me:secret@git.example/kit").starts_with("the address holds a login"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn whatever_is_pasted_leads_to_the_web_with_no_login_and_no_refspec(
            text in mutated(&[
                "https://github.com/acme/kit/blob/v1/a%20b/SKILL.md#L3",
                "git@git.example:acme/kit.git#v2/x",
                "ssh://git@git.example:2222/a/kit/-/tree/main",
                "skills.sh/acme/kit/pdf",
                "files.example/pdf.zip",
            ]),
        ) {
            let url = match Location::parse(&text, &Settings::default()) {
                Ok(Location::Repository(repository)) => {
                    let is_plain = |revision: &str| !revision.contains([':', '*']) && !revision.starts_with('+');
                    prop_assert!(repository.readings().iter().all(|(revision, _)| is_plain(revision)));
                    repository.url
                }
                Ok(Location::Archive(url)) => url,
                Ok(Location::ClawHub { .. }) | Err(_) => return Ok(()),
            };
            prop_assert!(matches!(url.scheme(), "http" | "https") && !url.authority().contains('@'), "{url}");
        }
    }
}
