//! Making text fit to leave the machine: no secrets, no NUL, and no more than a stated size.

use serde_json::Value;

const MASK: &str = "[REDACTED]";
/// Masking anything shorter would mangle ordinary text.
const SHORTEST_SECRET: usize = 6;
/// A file is withheld for holding a credential only if that cannot be there by chance.
const SHORTEST_CREDENTIAL: usize = 16;

#[derive(Clone, Default)]
pub struct Mask {
    secrets: Vec<String>,
    credentials: Vec<String>,
}

impl Mask {
    /// Takes in a variable that the agent's owner set, any of which may be secret.
    pub fn add_setting(&mut self, name: &str, value: &str) {
        if !is_plain(value) {
            self.add_secret(value);
        }
        self.add_variable(name, value);
    }

    /// Takes in any other variable, which is secret only if its name says so.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        const TELLING: [&str; 8] =
            ["AUTHORIZATION", "KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASS", "CREDENTIALS"];
        let is_telling = name
            .split(['_', '-'])
            .any(|word| TELLING.iter().any(|telling| word.eq_ignore_ascii_case(telling)));
        if is_telling && !value.starts_with('/') {
            self.add_credential(value);
        }
        let password =
            muster_client::Url::parse(value).ok().and_then(|url| url.password().map(str::to_owned));
        self.add_secret(&password.unwrap_or_default());
    }

    pub fn add_credential(&mut self, value: &str) {
        self.add_secret(value);
        self.credentials.extend((value.len() >= SHORTEST_CREDENTIAL).then(|| value.to_owned()));
    }

    /// Line by line, as output may arrive that way.
    fn add_secret(&mut self, value: &str) {
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_SECRET);
        self.secrets.extend(lines.map(str::to_owned));
        // A secret that holds another is masked whole.
        self.secrets.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.secrets.dedup();
    }

    pub fn credentials(&self) -> Vec<String> {
        self.credentials.clone()
    }

    /// Longer text keeps its beginning and its end.
    pub fn clean(&self, text: &str, limit: usize) -> String {
        let mut text = text.replace('\0', "\u{fffd}");
        for secret in &self.secrets {
            if text.contains(secret) {
                text = text.replace(secret, MASK);
            }
        }
        if text.len() > limit {
            let cut = text.floor_char_boundary(limit / 2)..text.ceil_char_boundary(text.len() - limit / 2);
            text.replace_range(cut.clone(), &format!("\n[… {} bytes left out …]\n", cut.len()));
        }
        text
    }

    pub fn clean_json(&self, value: Value, limit: usize) -> Value {
        match value {
            Value::String(text) => self.clean(&text, limit).into(),
            Value::Array(items) => items.into_iter().map(|item| self.clean_json(item, limit)).collect(),
            Value::Object(fields) => fields
                .into_iter()
                .map(|(key, field)| (self.clean(&key, limit), self.clean_json(field, limit)))
                .collect(),
            other => other,
        }
    }
}

/// A word or a number, such as `production`, `true` or `8080`.
fn is_plain(value: &str) -> bool {
    let is_word = value.len() <= 12 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    value.len() < 8
        || is_word
        || (value.len() <= 10 && value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn secrets_are_masked_and_plain_values_are_not() {
        let mut mask = Mask::default();
        for (name, value) in
            [("CI", "true"), ("MODE", "production"), ("DB_PASSWORD", "hunter"), ("DSN", "x7-Kq9:z")]
        {
            mask.add_setting(name, value);
        }
        mask.add_variable("HTTPS_PROXY", "http://me:proxy-pass@proxy.test");
        mask.add_variable("KEYBOARD", "dvorak-intl");
        let cleaned = mask.clean("true production hunter x7-Kq9:z proxy-pass dvorak-intl", 100);
        assert_eq!(cleaned, "true production [REDACTED] [REDACTED] [REDACTED] dvorak-intl");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_part_of_a_secret_survives_a_cut(
            before in "[a-zé\0 ]{0,80}",
            after in "[a-z界\n]{0,80}",
            limit in 0..200usize,
        ) {
            let mut mask = Mask::default();
            mask.add_credential("@@@@####");
            let cleaned = mask.clean(&format!("{before}@@@@####{after}"), limit);
            prop_assert!(!cleaned.contains(['@', '#', '\0']), "{}", cleaned);
            prop_assert!(cleaned.len() <= limit + 40);
        }
    }
}
