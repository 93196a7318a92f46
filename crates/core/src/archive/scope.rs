//! What an export holds. A table that is not named here is in none.

use crate::store::tables::Column;

const OURS: &str = "workspace_id = :workspace";
const OWN: &str = "workspace_id = :workspace AND user_id = :person";
const OF_AGENTS: &str = "agent_id IN (SELECT id FROM agents WHERE workspace_id = :workspace)";
const OF_AUTOPILOTS: &str = "autopilot_id IN (SELECT id FROM autopilots WHERE workspace_id = :workspace)";
const OF_PROJECTS: &str = "project_id IN (SELECT id FROM projects WHERE workspace_id = :workspace)";
const OF_SKILLS: &str = "skill_id IN (SELECT id FROM skills WHERE workspace_id = :workspace)";
const OF_RUNS: &str = "run_id IN (SELECT id FROM runs WHERE workspace_id = :workspace
                                  AND (kind <> 'chat' OR requested_by = :person))";

/// A table, the rows of it that the person may have, and their order.
pub const TABLES: &[(&str, &str, &str)] = &[
    ("workspaces", "id = :workspace", "id"),
    (
        "users",
        "id IN (SELECT user_id FROM members WHERE workspace_id = :workspace
                UNION SELECT user_id FROM awaited_people WHERE workspace_id = :workspace)",
        "created_at",
    ),
    ("members", OURS, "created_at"),
    ("former_members", OURS, "name"),
    ("awaited_people", OURS, "email"),
    ("invitations", OURS, "created_at"),
    ("projects", OURS, "created_at"),
    ("resources", OURS, "created_at"),
    ("review_settings", OF_PROJECTS, "project_id"),
    ("pull_request_settings", OF_PROJECTS, "project_id"),
    ("statuses", OURS, "position"),
    ("labels", OURS, "created_at"),
    ("properties", OURS, "position"),
    ("views", "workspace_id = :workspace AND (shared OR owner_id = :person)", "created_at"),
    ("issues", "workspace_id IN (:workspace, :trash)", "number"),
    ("deleted_issues", OURS, "deleted_at"),
    ("comments", OURS, "seq"),
    ("subscribers", OURS, "created_at"),
    (
        "attachments",
        "workspace_id = :workspace AND expires_at IS NULL
         AND (chat_id IS NULL OR chat_id IN (SELECT id FROM chats WHERE user_id = :person))",
        "created_at",
    ),
    ("events", "workspace_id = :workspace AND (recipient_id IS NULL OR recipient_id = :person)", "seq"),
    ("inbox_entries", OWN, "created_at"),
    ("inbox_preferences", OWN, "user_id"),
    ("machines", OURS, "created_at"),
    ("profiles", OURS, "created_at"),
    ("runtimes", OURS, "created_at"),
    ("agents", OURS, "created_at"),
    ("squads", OURS, "created_at"),
    ("mcp_servers", OURS, "created_at"),
    ("agent_mcp_servers", OF_AGENTS, "agent_id"),
    ("skills", OURS, "created_at"),
    ("skill_versions", OF_SKILLS, "created_at"),
    ("agent_skills", OF_AGENTS, "agent_id"),
    ("saved_actions", OURS, "created_at"),
    ("autopilots", OURS, "created_at"),
    ("autopilot_triggers", OURS, "created_at"),
    ("firings", OURS, "seq"),
    ("webhook_deliveries", OF_AUTOPILOTS, "seq"),
    ("webhooks", OURS, "created_at"),
    ("bots", OURS, "created_at"),
    ("channel_links", OURS, "created_at"),
    ("chats", OWN, "created_at"),
    (
        "chat_messages",
        "chat_id IN (SELECT id FROM chats WHERE workspace_id = :workspace AND user_id = :person)",
        "seq",
    ),
    ("runs", "workspace_id = :workspace AND (kind <> 'chat' OR requested_by = :person)", "seq"),
    ("messages", OF_RUNS, "run_id, seq"),
    ("run_usage", OF_RUNS, "run_id, attempt"),
    ("ledger", OURS, "began_at"),
    ("prices", OURS, "model"),
    ("budgets", OURS, "updated_at"),
    ("checks", OURS, "seq"),
    ("branches", OURS, "moved_at"),
    ("reviews", "issue_id IN (SELECT id FROM issues WHERE workspace_id IN (:workspace, :trash))", "seq"),
    ("git_hosts", OURS, "created_at"),
    ("pull_requests", "host_id IN (SELECT id FROM git_hosts WHERE workspace_id = :workspace)", "created_at"),
    ("pull_request_links", OURS, "issue_id"),
];

/// A table whose rows become files, its rows, and the columns with a file's name and its bytes.
pub const FILES: &[(&str, &str, [&str; 2])] = &[
    ("skill_blobs", OF_SKILLS, ["hash", "bytes"]),
    (
        "patches",
        "content IS NOT NULL AND branch_id IN (SELECT id FROM branches WHERE workspace_id = :workspace)",
        ["branch_id", "content"],
    ),
];

/// Bytes are kept only where they are an id, so no hash, key or sealed value can get out.
pub fn shows(table: &str, column: &Column) -> bool {
    let name = column.name.as_str();
    match (table, name) {
        ("users", _) => ["id", "name", "email"].contains(&name),
        // A digest of its model keys.
        ("agents", "account") => false,
        // It can name the receiver.
        ("webhooks", "last_error") => false,
        (_, "id" | "acts_as" | "replay_of") => true,
        _ => column.kind != "BYTEA" || name.ends_with("_id") || name.ends_with("_by"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::store::{migrations, tables};

    /// Credentials, work in progress, and what follows from the rest.
    const WITHHELD: &str = "account_events attempts bot_chats bot_issues bot_outbox bot_receipts bot_threads \
                            branch_overlaps conversations counters daily_spending devices imported imports \
                            installation issue_counts issue_values link_requests mail outbound_deliveries \
                            proofs proposals replies tokens triggers";

    #[test]
    fn each_table_is_exported_or_withheld_on_purpose() {
        let exported = TABLES.iter().map(|it| it.0).chain(FILES.iter().map(|it| it.0));
        let decided: BTreeSet<_> = exported.chain(WITHHELD.split(' ')).map(str::to_owned).collect();
        let all = tables::all(migrations::LATEST).unwrap().into_iter().map(|table| table.name).collect();
        assert_eq!(Vec::from_iter(decided.symmetric_difference(&all)), [] as [&String; 0]);
    }
}
