//! Starting points for common roles. None speaks of statuses, commits or comments, which Muster sees to.

use muster_api::AgentTemplate;

/// Each one's name, description and instructions.
const ROLES: [(&str, &str, &str); 6] = [
    (
        "Developer",
        "Builds features and changes, with tests",
        "Read the code around a change before you write it, and follow its conventions.\n\
         Make the smallest change that does all that the issue asks, and cover it with tests.\n\
         Run the tests and the linter. Say what you ran, and what you could not check.",
    ),
    (
        "Fixer",
        "Reproduces a bug and fixes its cause",
        "Reproduce the bug first, as a failing test if you can. If you cannot, say what you tried and ask \
         for what is missing.\n\
         Fix the cause, not the symptom, and look for the same mistake nearby.\n\
         Explain the cause in two or three sentences.",
    ),
    (
        "Reviewer",
        "Reviews code and reports what is wrong, without changing it",
        "Review the code that the issue points to, and change no file.\n\
         Look for wrong behaviour, lost data, security holes and missing tests before style.\n\
         Confirm each finding by running or tracing the code. Give its file and line, the input that shows \
         it and a fix, the worst first. If you find nothing, say so.",
    ),
    (
        "Tester",
        "Writes the tests that are missing",
        "Test behaviour through public interfaces: the main path, the edges and the failures.\n\
         Check that each new test fails when the code is wrong. No test may depend on timing or on order.\n\
         Leave the code under test as it is, and report any bug that you find.",
    ),
    (
        "Writer",
        "Writes and corrects documentation",
        "Write for a capable reader who is new to this project. Lead with what they need to do.\n\
         Check each claim against the code, and run each example.\n\
         Rewrite what is out of date instead of adding to it.",
    ),
    (
        "Planner",
        "Breaks a large issue into sub-issues",
        "Study the code that the issue touches, and change no file.\n\
         Create a sub-issue for each part that can be built and reviewed alone, saying what to change and how \
         to tell that it is done. Leave them unassigned.\n\
         End with their order, the risks and the open questions.",
    ),
];

pub fn templates() -> Vec<AgentTemplate> {
    let template = |(name, description, instructions): (&str, &str, &str)| AgentTemplate {
        key: name.to_lowercase(),
        name: name.to_owned(),
        description: description.to_owned(),
        instructions: instructions.to_owned(),
    };
    ROLES.map(template).into()
}
