//! Where skills come from: archives, Git repositories and the public catalogues.

use url::Url;

/// The operator's say in where skills may come from.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Hosts that may be reached although their addresses are not public.
    pub allowed_hosts: Vec<String>,
    pub clawhub: Url,
    pub skills_sh: Url,
    pub github: Url,
}

impl Default for Settings {
    fn default() -> Self {
        let url = |text| Url::parse(text).expect("a constant URL");
        Self {
            allowed_hosts: Vec::new(),
            clawhub: url("https://clawhub.ai"),
            skills_sh: url("https://skills.sh"),
            github: url("https://github.com"),
        }
    }
}
