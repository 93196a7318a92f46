//! The YAML at the top of a SKILL.md. People write it loosely, and some agent CLIs read it strictly.

use muster_api::JsonObject;
use serde_json::Value;

/// More than any real header, and little enough to parse a line at a time.
const MAX_HEADER_BYTES: usize = 64 << 10;

pub struct Document {
    text: String,
    fields: JsonObject,
    /// The header opens the file and is valid YAML.
    is_strict: bool,
    body_start: usize,
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let text = clean(text);
        let (header, body_start) = split(&text).unwrap_or(("", 0));
        let strict = mapping(header);
        let is_strict = strict.is_some() && text[..body_start] == format!("---\n{header}---\n");
        let fields = strict.unwrap_or_else(|| loose_fields(header));
        // Prose between two rules is not a header.
        let body_start = if fields.is_empty() && !header.trim().is_empty() { 0 } else { body_start };
        Self { text, fields, is_strict, body_start }
    }

    pub fn name(&self) -> Option<String> {
        self.field("name").map(|name| name.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn description(&self) -> Option<String> {
        self.field("description")
    }

    /// The first line of the body that is not a heading.
    pub fn opening(&self) -> Option<&str> {
        self.body().lines().map(str::trim).find(|line| line.starts_with(char::is_alphanumeric))
    }

    /// The text with a header that every CLI reads, and unchanged if it has one. The header's line
    /// for the name is then exactly `name: NAME`, which is what a daemon looks for to rename it.
    pub fn conforming(self, name: &str, description: &str) -> String {
        let name_line = format!("name: {}", plain_if_safe(name));
        let says =
            |key, value: &str| self.fields.get(key).and_then(Value::as_str).map(str::trim) == Some(value);
        let first_name_line = self.text.lines().find(|line| line.starts_with("name:"));
        if self.is_strict
            && first_name_line == Some(&name_line)
            && says("name", name)
            && says("description", description)
        {
            return self.text;
        }
        let mut header = format!("{name_line}\ndescription: {}\n", flow(&description.into()));
        for (key, value) in &self.fields {
            if !key.eq_ignore_ascii_case("name") && !key.eq_ignore_ascii_case("description") {
                header += &format!("{}: {}\n", plain_if_safe(key), flow(value));
            }
        }
        format!("---\n{header}---\n{}", self.body())
    }

    fn body(&self) -> &str {
        &self.text[self.body_start..]
    }

    fn field(&self, wanted: &str) -> Option<String> {
        let (_, value) = self.fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted))?;
        Some(words(value).trim().to_owned()).filter(|text| !text.is_empty())
    }
}

/// Without a byte order mark, and with Unix line ends.
pub fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The header, and where the body starts.
fn split(text: &str) -> Option<(&str, usize)> {
    let opened = text.trim_start();
    let mut lines = opened.split_inclusive('\n');
    let start = text.len() - opened.len() + lines.next().filter(|line| line.trim_end() == "---")?.len();
    let mut end = start;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return (end - start <= MAX_HEADER_BYTES).then(|| (&text[start..end], end + line.len()));
        }
        end += line.len();
    }
    None
}

fn mapping(yaml: &str) -> Option<JsonObject> {
    // With aliases a line can stand for megabytes, and each field may be read on its own.
    let room = 4 * yaml.len() + 64;
    let budget = serde_saphyr::budget! { max_nodes: room, max_total_scalar_bytes: room };
    serde_saphyr::from_str_with_options(yaml, serde_saphyr::options! { budget: budget }).ok()
}

/// Reads each field on its own, and takes one that is not YAML as plain text.
fn loose_fields(header: &str) -> JsonObject {
    let is_key =
        |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in header.split_inclusive('\n').filter(|line| !line.starts_with('#')) {
        match (line.split_once(':'), entries.last_mut()) {
            (Some((key, value)), _) if is_key(key.trim_end()) => {
                entries.push((key.trim_end(), value.to_owned()))
            }
            (_, Some((_, value))) => value.push_str(line),
            (_, None) => {}
        }
    }
    let field = |(key, text): (&str, String)| {
        let parsed = mapping(&format!("value: {text}")).filter(|parsed| parsed.len() == 1);
        let plain = || text.split_whitespace().collect::<Vec<_>>().join(" ").into();
        (key.to_owned(), parsed.and_then(|mut parsed| parsed.remove("value")).unwrap_or_else(plain))
    };
    entries.into_iter().map(field).collect()
}

/// What someone meant who wrote a number, a list or `Use when: …` where text belongs.
fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| format!("{key}: {}", words(value))).collect::<Vec<_>>().join(" ")
        }
        scalar => scalar.to_string(),
    }
}

/// Quotes a word that YAML would not read as that text, such as `2048` or `no`.
fn plain_if_safe(word: &str) -> String {
    let is_safe = word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        && serde_saphyr::from_str::<Value>(word).is_ok_and(|read| read == word);
    if is_safe { word.to_owned() } else { flow(&word.into()) }
}

/// JSON is YAML, once the characters that only JSON allows in a string are escaped.
fn flow(value: &Value) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    value.to_string().chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{assert_linear, mutated};
    use muster_testkit::limit;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn loose_headers_say_what_their_writers_meant() {
        let cases = [
            ("name: pdf\ndescription: Use when: a PDF is named", "Use when: a PDF is named"),
            ("name:pdf\ndescription:Fills forms", "Fills forms"),
            ("Name: pdf\nDescription : Fills forms", "Fills forms"),
            ("name: 'pdf'\ndescription: \"Forms\" and more", "\"Forms\" and more"),
            ("name: pdf\ndescription: >\n  Fills\n  forms\nargument-hint: [a] [b]", "Fills forms"),
            ("name: pdf\ndescription: Fills\n\tforms: all of them", "Fills forms: all of them"),
            ("name: pdf\ndescription:\n  Use when: asked", "Use when: asked"),
            ("  name: pdf\n  description: 2048", "2048"),
            ("name: old\n# A remark\nname: pdf\ndescription: *Fills* forms", "*Fills* forms"),
        ];
        for (header, description) in cases {
            let document = Document::parse(&format!("\n--- \n{header}\n---\nBody"));
            let read = (document.name(), document.description());
            assert_eq!(read, (Some("pdf".into()), Some(description.into())), "{header}");
        }
    }

    #[test]
    fn a_sound_header_is_left_alone_and_another_keeps_its_fields() {
        let sound = "---\n# Ours\nname: pdf\ndescription: >\n  Fills forms\nlicense: MIT\n---\nBody\n";
        assert_eq!(Document::parse(sound).conforming("pdf", "Fills forms"), sound);
        assert_eq!(
            Document::parse("---\nname: PDF Forms\nargument-hint: [a] [b]\n---\nBody\n")
                .conforming("pdf", "A: b"),
            "---\nname: pdf\ndescription: \"A: b\"\nargument-hint: \"[a] [b]\"\n---\nBody\n"
        );
    }

    #[test]
    fn prose_between_rules_stays_in_the_body() {
        assert_eq!(
            Document::parse("---\nRead this first.\n---\nThen this.").opening(),
            Some("Read this first.")
        );
    }

    fn document() -> impl Strategy<Value = String> {
        let line = prop_oneof![
            "(name|description|Name|tools|no|1): ?[ -~]{0,12}",
            "[ \t]{0,2}[-#>|&*\\[{\"'a:]{0,4}",
            "(key: )?[^\r\n]{0,6}",
        ];
        ("(---\n)?", prop::collection::vec(line, 0..6), "(\n---\n)?[a-z \n]{0,9}")
            .prop_map(|(open, lines, close)| clean(&format!("{open}{}{close}", lines.join("\n"))))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_becomes_strict_yaml_and_keeps_its_body(
            text in document(),
            name in "[a-z0-9]{1,4}(-[a-z0-9]{1,3})?|no|null|true|1e3",
            description in "[a-z][^\0]{0,12}[a-z]",
        ) {
            let body = Document::parse(&text).body().to_owned();
            let conforming = Document::parse(&text).conforming(&name, &description);
            let read = Document::parse(&conforming);
            prop_assert!(read.is_strict, "{}", conforming);
            prop_assert_eq!(&read.fields["name"], &name);
            prop_assert_eq!(read.description(), Some(description.clone()));
            prop_assert_eq!(read.body(), body);
            prop_assert_eq!(read.conforming(&name, &description), conforming);
        }

        #[test]
        fn a_byte_order_mark_and_crlf_change_nothing(text in document()) {
            let saved = Document::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
            let plain = Document::parse(&text);
            prop_assert_eq!((saved.name(), saved.description()), (plain.name(), plain.description()));
            prop_assert_eq!(saved.conforming("a", "b"), plain.conforming("a", "b"));
        }

        #[test]
        fn a_damaged_header_is_mended_and_keeps_its_body(text in mutated(&[SAMPLE])) {
            let read = Document::parse(&Document::parse(&text).conforming("pdf", "Fills forms"));
            prop_assert!(read.is_strict, "{}", read.text);
            prop_assert_eq!(read.name().unwrap(), "pdf");
            prop_assert_eq!(read.body(), Document::parse(&text).body().to_owned());
        }
    }

    const SAMPLE: &str = "---\nname: &n pdf\ndescription: >\n  Fills\n  forms\ntools: [Read, {a: *n}, 'b'] # Ours\n---\nBody\n";

    #[test]
    fn aliases_cannot_multiply_a_header() {
        let tenfold = |level: usize| format!("&a{} [{}], ", level + 1, format!("*a{level}, ").repeat(9));
        let (nested, wide) = (String::from_iter((0..4).map(tenfold)), "*a0, ".repeat(9));
        for field in [format!("[&a0 x, {nested}]"), format!("[&a0 {}, {wide}]", "x".repeat(1_000))] {
            let text = format!("---\nlist: {field}\n---\n");
            assert!(Document::parse(&text).conforming("a", "b").len() < 5 * text.len());
        }
        assert_eq!(
            Document::parse("---\nname: &n pdf\ndescription: *n\n---\n").description().unwrap(),
            "pdf"
        );
    }

    #[test]
    fn an_endless_header_is_text() {
        let name =
            |bytes: usize| Document::parse(&format!("---\nname: a\n{}---\n", "\n".repeat(bytes - 8))).name();
        let most = limit("Its front matter");
        assert_eq!([name(most), name(most + 1)], [Some("a".into()), None]);
    }

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        // Half, so that the header stays within its limit.
        assert_linear(SAMPLE, |text| Document::parse(&format!("{}\n---\n", &text[..text.len() / 2])).fields);
    }
}
