-- What each run spent. It refers to nothing, as money stays spent when an issue or a chat is deleted.
CREATE TABLE ledger (
    run_id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    agent_id BYTEA NOT NULL,
    issue_id BYTEA,
    project_id BYTEA,
    user_id BYTEA NOT NULL,
    is_chat BOOLEAN NOT NULL,
    began_at BIGINT NOT NULL,
    started BOOLEAN NOT NULL,
    status TEXT NOT NULL,
    failure_reason TEXT,
    millis BIGINT NOT NULL,
    -- While it runs: the moment up to which millis counts.
    metered_at BIGINT,
    -- When it ended, until its transcript is deleted.
    transcript_since BIGINT,
    models TEXT NOT NULL
);
CREATE INDEX ledger_by_time ON ledger (workspace_id, began_at, run_id, agent_id, project_id, user_id);
CREATE INDEX ledger_of_issue ON ledger (issue_id);
CREATE INDEX ledger_running ON ledger (workspace_id) WHERE metered_at IS NOT NULL;
CREATE INDEX ledger_transcripts ON ledger (workspace_id, transcript_since) WHERE transcript_since IS NOT NULL;

-- The ledger's changes by the day on which they were made, so that a budget need not add up runs.
CREATE TABLE daily_spending (
    workspace_id BYTEA NOT NULL,
    -- Its midnight in UTC.
    day BIGINT NOT NULL,
    -- The workspace's own id stands for all of its agents together.
    agent_id BYTEA NOT NULL,
    cost_ticks BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    millis BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, agent_id, day)
);

CREATE TABLE prices (
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    model TEXT NOT NULL,
    rates TEXT NOT NULL,
    PRIMARY KEY (workspace_id, model)
);

CREATE TABLE budgets (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    scope TEXT NOT NULL,
    agent_id BYTEA REFERENCES agents (id),
    issue_id BYTEA REFERENCES issues (id) ON DELETE CASCADE,
    period TEXT,
    limits TEXT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX budgets_of_workspace ON budgets (workspace_id);
