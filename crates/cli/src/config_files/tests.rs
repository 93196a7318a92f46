use std::fs;

use muster_api::*;
use muster_testkit::fuzz::{assert_linear, mutated};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use tempfile::TempDir;

use super::{read, write};

/// Text that YAML would take for something else, or for nothing.
fn awkward() -> impl Strategy<Value = String> {
    let pieces = "true|No|null|~|007|1e3|0x1F|2030-01-31|---|\\.\\.\\.|- |: | #|[#&*!|>'\"%@`{}\\[\\],?\\\\]\
                  |[ \t\n\r]|[\u{85}\u{a0}\u{2028}\u{feff}\u{1b}\u{7f}]|é|日本|🙂|[a-z]{1,8}";
    vec(pieces, 0..6).prop_map(|pieces| pieces.concat())
}

fn item() -> impl Strategy<Value = ConfigItem> {
    let (text, texts) = (|| option::of(awkward()), || vec(awkward(), 0..3));
    let prose = || awkward().prop_map(|text| plain_prose(&text));
    let file =
        |(path, (bytes, executable)): (String, _)| PackedFile { path, bytes, executable: Some(executable) };
    let files = btree_map("([a-c]/){0,2}\\.?[d-f é]{1,3}", (vec(any::<u8>(), 0..20), any::<bool>()), 0..4);
    prop_oneof![
        (awkward(), text()).prop_map(|(name, description)| {
            ConfigItem::Label(LabelSpec { name, color: Some("#00ff00".into()), description })
        }),
        (awkward(), awkward(), awkward()).prop_map(|(project, name, command)| {
            ConfigItem::Check(CheckSpec { project, name, command, ..CheckSpec::default() })
        }),
        (awkward(), awkward(), awkward(), files).prop_map(move |(name, description, content, files)| {
            let content = file((SKILL_MD.to_owned(), (content.into_bytes(), false)));
            let mut files = Vec::from_iter(files.into_iter().map(file).chain([content]));
            files.sort_by(|a, b| a.path.cmp(&b.path));
            let heading = Some(SkillHeading { name: Some(name.clone()), description: Some(description) });
            ConfigItem::Skill(SkillSpec { name, heading, files })
        }),
        (awkward(), text(), texts(), prose()).prop_map(|(name, description, custom_args, instructions)| {
            ConfigItem::Agent(
                AgentSpec { name, description, custom_args, instructions, ..Default::default() }.into(),
            )
        }),
        (awkward(), awkward(), text(), prose()).prop_map(|(name, leader, role, instructions)| {
            let members = vec![SeatSpec { agent: Some(leader.clone()), person: None, role }];
            ConfigItem::Squad(SquadSpec { name, leader, members, instructions, description: None })
        }),
        (awkward(), text(), texts(), prose()).prop_map(|(title, cron, event_filters, runbook)| {
            let triggers = vec![TriggerSpec { cron, event_filters, ..Default::default() }];
            ConfigItem::Autopilot(AutopilotSpec { title, triggers, runbook, ..Default::default() })
        }),
    ]
}

fn configuration(items: &[ConfigItem]) -> Configuration {
    let mut configuration = Configuration::default();
    items.iter().cloned().for_each(|item| configuration.push(item));
    configuration
}

fn in_order(items: impl IntoIterator<Item = ConfigItem>) -> Vec<ConfigItem> {
    let mut items = Vec::from_iter(items);
    items.sort_by_cached_key(|item| format!("{item:?}"));
    items
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_is_written_is_read_back_whatever_was_there(earlier in vec(item(), 0..4), items in vec(item(), 0..8)) {
        let directory = TempDir::new().unwrap();
        write(directory.path(), configuration(&earlier), false).unwrap();
        write(directory.path(), configuration(&items), true).unwrap();
        let tree = read(directory.path()).unwrap();
        prop_assert!(tree.faults.is_empty() && tree.strays.is_empty(), "{:?} {:?}", tree.faults, tree.strays);
        prop_assert_eq!(in_order(tree.found.into_iter().map(|found| found.item)), in_order(items.clone()));

        let again = write(directory.path(), configuration(&items), true).unwrap();
        prop_assert!(again.written.is_empty() && again.removed.is_empty());
    }

    #[test]
    fn prose_is_the_same_however_it_was_saved(text in awkward()) {
        let plain = plain_prose(&text);
        let saved = format!("\u{feff}\r\n{} \r\n\r\n", plain.clone().unwrap_or_default().replace('\n', "\r\n"));
        prop_assert_eq!(plain_prose(&saved), plain);
    }

    #[test]
    fn a_damaged_file_is_refused_by_name_or_can_be_written_and_read_again(
        (path, text) in prop_oneof![(Just("checks.yaml"), mutated(&[LIST])), (Just("autopilots/a.md"), mutated(&[MARKDOWN]))],
        sentence in mutated(&["triggers[0]: \"@daily\" is wrong", "subscribers: \"a\""]),
    ) {
        let tree = read(directory_with(path, &text).path()).unwrap();
        prop_assert!(tree.faults.iter().all(|fault| fault.to_string().contains(path)));
        let lines = 1..=text.split(['\n', '\r']).count();
        prop_assert!(tree.found.iter().all(|it| it.place_of(&sentence).line.is_none_or(|line| lines.contains(&line))));

        let items = in_order(tree.found.into_iter().map(|found| found.item));
        let directory = TempDir::new().unwrap();
        write(directory.path(), configuration(&items), true).unwrap();
        prop_assert_eq!(in_order(read(directory.path()).unwrap().found.into_iter().map(|found| found.item)), items);
    }
}

fn directory_with(path: &str, text: &str) -> TempDir {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    directory
}

#[test]
fn a_file_is_read_as_people_type_and_save_it() {
    let text = "\u{feff}\r\n--- \r\ntitle: 2030\r\nagent: No\r\npriority: High\r\nexecution_mode: Run only\r\n\
                paused: Yes\r\nproject:\r\nsubscribers:\r\n---\r\n\r\n  One\r\n\r\n---\r\nTwo";
    let expected = AutopilotSpec {
        title: "2030".into(),
        agent: Some("No".into()),
        priority: Priority::High,
        execution_mode: ExecutionMode::RunOnly,
        paused: true,
        runbook: Some("  One\n\n---\nTwo".into()),
        ..Default::default()
    };
    let tree = read(directory_with("Autopilots/a.MD", text).path()).unwrap();
    assert_eq!(Vec::from_iter(tree.found.into_iter().map(|it| it.item)), [ConfigItem::Autopilot(expected)]);
}

#[test]
fn a_fault_names_its_file_and_line() {
    for (path, text, line, words) in [
        ("labels.yaml", "- name: a\n- name: b\n  color: #ff0000\n", 3, "needs quotes"),
        ("labels.yml", "- name: a\n  name: b\n", 2, "duplicate"),
        ("agents/a.md", "---\nname: A\nruntime: r\nmodle: m\n---\n", 4, "modle"),
        ("agents/a.md", "\n---\nname: A\nruntime: r\nread_only: perhaps\n---\n", 5, "bool"),
        ("agents/a.md", "---\nname: A\nruntime: r\ninstructions: Do\n---\nDon't", 4, "below the settings"),
        ("squads/a.md", "---\nname: A\nleader: B\n", 1, "two lines of ---"),
        ("checks.yaml", "- project: P\n  name: c\n  command: ! grep TODO\n", 3, "with ! needs quotes"),
        ("checks.yaml", "- project: P\n  command: [ -f a ] && make\n", 2, "needs quotes"),
        ("checks.yaml", "- project: P\n  command: echo a: b\n", 2, "needs quotes"),
        ("checks.yaml", "- project: P\n  command: \"$CC\" a.c\n", 2, "needs quotes"),
        ("labels.yaml", "- name: é\n  description: See #12 first\n", 2, "# needs quotes"),
        ("labels.yaml", "- name: a\n  description: #1 in rank\n", 2, "# needs quotes"),
        ("labels.yaml", "- name: a\n\tdescription: b\n", 2, "found a tab"),
        ("labels.yaml", "- a\n", 1, "fields go here"),
        ("agents/a.md", "---\nname: A\nskills: review\n---\n", 3, "a list goes here"),
        ("autopilots/a.md", "---\ntriggers:\n- cron: */5 * * * *\n---\n", 3, "with * needs quotes"),
        ("autopilots/a.md", "---\ntriggers:\n- cron: @daily\n---\n", 3, "needs quotes"),
    ] {
        let fault = read(directory_with(path, text).path()).unwrap().faults.remove(0).to_string();
        assert!(fault.contains(&format!("{path}:{line}: ")) && fault.contains(words), "{fault}");
    }
}

#[test]
fn comments_and_quoted_marks_are_no_faults() {
    let text =
        "#Ours\n- project: C# # A language\n  #name: old\n  name: '! #1' #Quoted\n  command: |\n    ! a #b\n";
    let tree = read(directory_with("checks.yaml", text).path()).unwrap();
    let (project, name, command) = ("C#".into(), "! #1".into(), "! a #b\n".into());
    let expected = ConfigItem::Check(CheckSpec { project, name, command, ..CheckSpec::default() });
    assert_eq!(Vec::from_iter(tree.found.into_iter().map(|it| it.item)), [expected], "{:?}", tree.faults);
}

#[test]
fn an_empty_file_is_not_an_empty_list() {
    let faults = |text| read(directory_with("labels.yaml", text).path()).unwrap().faults.len();
    assert_eq!(["", "# Ours\n", "[]\n"].map(faults), [1, 1, 0]);
}

#[test]
fn what_the_server_says_is_traced_to_its_line() {
    let text = "---\ntitle: A\nsubscribers:\n- a@example.com\n- b@example.com\ntriggers:\n  - when: webhook\n    \
                event_filters:\n      - push\n    project: P\n  - when: schedule\nproject: Q\n---\n";
    let found = read(directory_with("autopilots/a.md", text).path()).unwrap().found.remove(0);
    let sentences = ["subscribers: \"b@example.com\" is…", "triggers[1]: …", "project: …", "it is wrong"];
    assert_eq!(sentences.map(|sentence| found.place_of(sentence).line.unwrap()), [5, 11, 12, 2]);
}

const LIST: &str =
    "- {project: P, name: a, command: b}\n# Ours\n- project: 'P'\n  name: c\n  command: |\n    make\n";
const MARKDOWN: &str =
    "---\ntitle: A\nsubscribers: [a]\ntriggers:\n  - when: schedule\n    cron: \"@daily\"\n---\nDo it\n";

#[test]
#[ignore = "it is timed"]
fn cost_is_linear() {
    for (path, sample) in [("checks.yaml", LIST), ("autopilots/a.md", MARKDOWN)] {
        assert_linear(sample, |text| read(directory_with(path, text).path()).unwrap());
    }
}
