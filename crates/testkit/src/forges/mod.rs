//! Git hosts as the people there use them: a real Gitea, and stand-ins for GitHub and GitLab that
//! follow their documentation. Each has the repository `acme/shop`.

mod gitea;
mod github;
mod gitlab;
mod particulars;
mod stand_in;
mod world;

use muster_api::{CiState, CreateGitHost};

pub use self::gitea::Gitea;
pub use self::stand_in::StandIn;

pub const REPOSITORY: &str = "acme/shop";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Person {
    /// May push.
    Writer,
    /// May only read.
    Stranger,
}

impl Person {
    pub fn login(self) -> &'static str {
        match self {
            Self::Writer => "writer",
            Self::Stranger => "stranger",
        }
    }
}

#[expect(async_fn_in_trait, reason = "tests await these where they stand")]
pub trait Forge {
    /// With the rights to open pull requests, and not to administer the repository.
    fn connection(&self) -> CreateGitHost;

    fn git_url(&self) -> String;

    /// What a computer's `.gitconfig` needs for it to push.
    fn git_config(&self) -> String {
        String::new()
    }

    /// Adds a file on a branch, which starts from `main` if it is new. Gives the commit.
    async fn commit(&self, branch: &str, path: &str, content: &str) -> String;

    /// A title that begins with `WIP:` makes a draft. Gives its number.
    async fn open(&self, author: Person, branch: &str, title: &str, body: &str) -> i64;

    /// The stranger's, from a branch of their fork.
    async fn open_from_fork(&self, branch: &str, title: &str, body: &str) -> i64;

    async fn edit(&self, number: i64, title: &str, body: &str);

    async fn set_open(&self, number: i64, open: bool);

    async fn merge(&self, number: i64);

    /// As CI would.
    async fn report(&self, commit: &str, job: &str, state: CiState, output: &str);

    /// With a file, it is a review's comment on that file's first line.
    async fn comment(&self, author: Person, number: i64, file: Option<&str>, text: &str);

    async fn body_of(&self, number: i64) -> String;

    async fn send_webhooks(&self, url: &str, secret: &str);

    async fn go_away(&mut self);
}
