//! What carries over from one run to the next of the same agent on the same issue.

use diesel::prelude::*;
use muster_api::{AgentId, IssueId, RuntimeId, WorkspaceId};

use super::RunRow;
use crate::agents::AgentRow;
use crate::issues::IssueRow;
use crate::store::schema::conversations;
use crate::{Actor, Result, Tx, input};

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = conversations, primary_key(issue_id, agent_id))]
#[diesel(treat_none_as_default_value = false, treat_none_as_null = true)]
pub(super) struct Conversation {
    issue_id: IssueId,
    agent_id: AgentId,
    workspace_id: WorkspaceId,
    runtime_id: RuntimeId,
    repository_url: Option<String>,
    pub branch: String,
    pub branch_used: bool,
    pub session_id: Option<String>,
    pub told_seq: i64,
}

impl Conversation {
    /// The conversation for a run that is being claimed. A session belongs to one CLI, machine and
    /// directory, so it is dropped if the run has moved or the repository has changed.
    pub fn prepare(
        tx: &mut Tx,
        actor: &Actor,
        issue: &IssueRow,
        agent: &AgentRow,
        runtime_id: RuntimeId,
        repository: Option<&str>,
    ) -> Result<Self> {
        let mut others: Vec<Self> =
            conversations::table.filter(conversations::issue_id.eq(issue.id)).load(tx.db)?;
        let known = others.extract_if(.., |other| other.agent_id == agent.id).next();
        let fresh = Self {
            issue_id: issue.id,
            agent_id: agent.id,
            workspace_id: actor.workspace(),
            runtime_id,
            repository_url: repository.map(str::to_owned),
            branch: branch_name(agent.id, &agent.name, &actor.issue_key(issue.number), |name| {
                others.iter().any(|other| other.branch == name)
            }),
            branch_used: false,
            session_id: None,
            told_seq: 0,
        };
        let conversation = match known {
            None => {
                diesel::insert_into(conversations::table).values(&fresh).execute(tx.db)?;
                return Ok(fresh);
            }
            Some(known) if known.repository_url != fresh.repository_url => fresh,
            Some(known) if known.runtime_id == fresh.runtime_id => return Ok(known),
            Some(Self { branch, branch_used, .. }) => Self { branch, branch_used, ..fresh },
        };
        conversation.save(tx)?;
        Ok(conversation)
    }

    /// Changes the conversation that `run` was part of, unless another has replaced it.
    pub fn amend(tx: &mut Tx, run: &RunRow, change: impl FnOnce(&mut Self)) -> Result<()> {
        let (Some(issue), Some(claim)) = (run.issue_id, &run.claim) else { return Ok(()) };
        let mut conversation: Self = conversations::table.find((issue, run.agent_id)).get_result(tx.db)?;
        if (conversation.runtime_id, &conversation.repository_url) == (run.runtime_id, &claim.repository_url)
        {
            change(&mut conversation);
            conversation.save(tx)?;
        }
        Ok(())
    }

    /// The agent's next run on the issue starts a new session.
    pub fn retire_session(tx: &mut Tx, issue: IssueId, agent: AgentId) -> Result<()> {
        let unset = (conversations::session_id.eq(None::<String>), conversations::told_seq.eq(0));
        diesel::update(conversations::table.find((issue, agent))).set(unset).execute(tx.db)?;
        Ok(())
    }

    fn save(&self, tx: &mut Tx) -> Result<()> {
        diesel::update(conversations::table.find((self.issue_id, self.agent_id))).set(self).execute(tx.db)?;
        Ok(())
    }
}

/// Has the agent's next run on the issue start a new branch, if it starts in that repository.
pub(crate) fn retire_branch(
    tx: &mut Tx,
    issue: IssueId,
    agent: AgentId,
    url: &str,
    merged: &str,
) -> Result<()> {
    let on_it = conversations::branch.eq(merged).and(conversations::repository_url.eq(url));
    diesel::update(conversations::table.find((issue, agent)).filter(on_it))
        .set((conversations::branch.eq(successor(merged)), conversations::branch_used.eq(false)))
        .execute(tx.db)?;
    Ok(())
}

/// The name of the branch that follows a merged one.
pub(super) fn successor(merged: &str) -> String {
    // A key is a prefix and a number, so a third part counts the branches.
    let counted = merged
        .rsplit_once('-')
        .filter(|(start, _)| start.rsplit('/').next().is_some_and(|key| key.contains('-')));
    match counted.and_then(|(start, count)| Some((start, count.parse::<u32>().ok()?))) {
        Some((start, count)) => format!("{start}-{}", u64::from(count) + 1),
        None => format!("{merged}-2"),
    }
}

/// `agent/<agent>/<issue-key>` in lower case. Two names can have one slug; the id tells them apart.
fn branch_name(agent: AgentId, name: &str, issue_key: &str, taken: impl Fn(&str) -> bool) -> String {
    let (slug, key) = (input::slug(name, |c| c.is_alphanumeric()), issue_key.to_lowercase());
    let plain = format!("agent/{slug}/{key}");
    match (slug.is_empty(), taken(&plain)) {
        (true, _) => format!("agent/{}/{key}", agent.short()),
        (_, true) => format!("agent/{slug}-{}/{key}", agent.short()),
        _ => plain,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_branch_is_named_after_the_agent_and_the_issue() {
        let agent = AgentId::random();
        assert_eq!(branch_name(agent, "API Builder #2", "ACME-7", |_| false), "agent/api-builder-2/acme-7");
        assert_eq!(branch_name(agent, "构建者", "ACME-7", |_| false), "agent/构建者/acme-7");
        assert_eq!(branch_name(agent, "A.B", "X-1", |_| true), format!("agent/a-b-{}/x-1", agent.short()));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_name_gives_a_branch_that_git_accepts(name in ".{0,100}") {
            let branch = branch_name(AgentId::random(), &name, "ACME-7", |_| false);
            let middle = branch.strip_prefix("agent/").and_then(|rest| rest.strip_suffix("/acme-7")).unwrap();
            prop_assert!(middle.split('-').all(|word| !word.is_empty() && word.chars().all(char::is_alphanumeric)));
            prop_assert!(middle.len() < 250);
        }
    }
}
