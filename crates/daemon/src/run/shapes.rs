//! Secrets that can be told by their shape alone.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::mask::is_plain;

/// Each has one group, the secret itself. The classes are ASCII, which keeps the program small.
const SHAPES: [&str; 9] = [
    // Model providers, GitHub, GitLab, Slack, npm, PyPI, Hugging Face, Stripe, and Muster's own.
    r"(?-u:\b)((?:sk-|xai-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|pypi-)[A-Za-z0-9_-]{20,})",
    r"(?-u:\b)((?:npm|hf|gsk|whsec|m[a-z]{2})_[A-Za-z0-9]{32,})",
    r"(?-u:\b)([rs]k_live_[A-Za-z0-9]{20,})",
    r"(?-u:\b)(A[KS]IA[A-Z0-9]{16})(?-u:\b)",
    r"(?-u:\b)(AIza[A-Za-z0-9_-]{35})",
    // A JSON Web Token.
    r"(?-u:\b)(eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,})",
    r"(?-u:\b)[Bb]earer ([A-Za-z0-9._~+/=-]{20,})",
    r"://[A-Za-z0-9._%+-]*:([A-Za-z0-9._%+~!*=-]+)@",
    r"PRIVATE KEY-----((?:[A-Za-z0-9+/=\r\n]|\\[rn]){40,})",
];

static ANY: LazyLock<Regex> = LazyLock::new(|| Regex::new(&SHAPES.join("|")).expect("the shapes are valid"));

pub fn hide<'a>(text: &'a str, mask: &str) -> Cow<'a, str> {
    ANY.replace_all(text, |found: &Captures| {
        let (whole, [secret]) = found.extract();
        // Names such as `sk-circle-with-a-long-name` and placeholders such as `YOUR_TOKEN` are of one case.
        let has = |class: fn(&u8) -> bool| secret.as_bytes().iter().any(class);
        let looks_random =
            has(u8::is_ascii_digit) || (has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase));
        if looks_random && !is_plain(secret) { whole.replace(secret, mask) } else { whole.to_owned() }
    })
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::assert_linear;

    use super::*;

    #[test]
    fn tokens_are_hidden_and_what_only_resembles_them_is_not() {
        let random = "a1B2c3D4".repeat(5);
        for start in ["sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "xoxb-", "npm_", "mul_", "sk_live_"] {
            assert_eq!(hide(&format!("use {start}{random}, please"), "#"), "use #, please");
        }
        assert_eq!(hide(&format!("id=AKIA{}", "A1B2".repeat(4)), "#"), "id=#");
        assert_eq!(hide(&format!("eyJ{random}.eyJ{random}.{random}"), "#"), "#");
        assert_eq!(hide(&format!("Authorization: Bearer {random}"), "#"), "Authorization: Bearer #");
        assert_eq!(hide("postgres://app:s3cr3t-Pw@db/shop", "#"), "postgres://app:#@db/shop");
        let key = format!("-----BEGIN PRIVATE KEY-----\n{random}\n{random}\n-----END");
        assert_eq!(hide(&key, "#"), "-----BEGIN PRIVATE KEY-----#-----END");

        let ordinary = "true task-1234567890-abcdefghijklmnop .sk-circle-with-a-very-long-name \
                        Bearer YOUR_PERSONAL_ACCESS_TOKEN postgres://user:password@host:5432/db \
                        3b18e512dba79e4c8300dd08aeb37f8e728b8dad";
        assert_eq!(hide(ordinary, "#"), ordinary);
    }

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        assert_linear("sk-a1 eyJa1.eyJ Bearer a://u:p1@\nPRIVATE KEY-----a\\n", |text| hide(text, "#").len());
    }
}
