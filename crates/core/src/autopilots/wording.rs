//! What a firing says to its agent. Pure.

use jiff::civil::Date;
use muster_api::{AutopilotId, FiringId};

use crate::{Error, Result, input, quoting};

const DATE: &str = "{{date}}";
/// How much of a webhook's payload goes into a prompt.
const PAYLOAD_CHARS: usize = 30_000;

/// With each placeholder in its one spelling.
pub(super) fn title_template(template: String) -> Result<String> {
    let mut parts = template.split("{{");
    let mut checked = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let known = part.split_once("}}").filter(|(name, _)| name.trim().eq_ignore_ascii_case("date"));
        let (_, rest) = known.ok_or_else(|| {
            Error::invalid(format_args!(
                "issue_title_template knows only {DATE}, not {{{{{}",
                input::clip(part, 40)
            ))
        })?;
        checked.extend([DATE, rest]);
    }
    Ok(checked)
}

pub(super) fn issue_title(template: &str, date: Date) -> String {
    template.replace(DATE, &date.to_string())
}

pub(super) fn payload(autopilot: AutopilotId, firing: FiringId, body: &str) -> String {
    let shown = input::clip(body, PAYLOAD_CHARS);
    let mut text = quoting::as_data("webhook payload", shown.trim_end());
    if shown != body {
        text += &format!(
            "\n\nIt is cut short. Read all of it with `muster autopilot payload {autopilot} {firing}`."
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;
    use muster_testkit::limit;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_title_knows_only_the_date() {
        let template = title_template("Report {{ Date }} {x}".into()).unwrap();
        assert_eq!(issue_title(&template, Date::constant(2030, 1, 31)), "Report 2030-01-31 {x}");
        assert!(title_template("{{time}}".into()).unwrap_err().to_string().ends_with("not {{time}}"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_accepted_template_leaves_no_placeholder(typed in mutated(&["Report {{ Date }} of {{date}}"])) {
            if let Ok(template) = title_template(typed) {
                let title = issue_title(&template, Date::constant(2030, 1, 31));
                prop_assert!(!title.contains("{{"), "{title}");
            }
        }
    }

    #[test]
    fn a_long_payload_says_where_the_rest_is() {
        let is_cut = |chars| {
            payload(AutopilotId::random(), FiringId::random(), &"é".repeat(chars)).contains("cut short")
        };
        let most = limit("A webhook's payload in a prompt");
        assert_eq!([is_cut(most), is_cut(most + 1)], [false, true]);
    }
}
