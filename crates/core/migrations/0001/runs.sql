CREATE TABLE runs (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    issue_id BYTEA REFERENCES issues (id),
    -- A run with no issue has a chat or an autopilot's firing instead, as its kind says, and may have a project.
    errand_id BYTEA,
    project_id BYTEA,
    agent_id BYTEA NOT NULL REFERENCES agents (id),
    runtime_id BYTEA NOT NULL,
    machine_id BYTEA NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    purpose TEXT NOT NULL,
    priority INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    max_attempts INTEGER NOT NULL,
    course TEXT NOT NULL,
    requested_by BYTEA NOT NULL,
    -- The run that a person's act started, and how many that descend from it came before this one.
    chain_id BYTEA NOT NULL,
    chain_depth INTEGER NOT NULL,
    reason TEXT NOT NULL,
    -- False once anyone else has set the issue's status or assignee.
    moves_issue BOOLEAN NOT NULL,
    claim TEXT,
    statement TEXT,
    site TEXT NOT NULL,
    failure TEXT,
    -- The number of the event that created it.
    seq BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    dispatched_at BIGINT,
    started_at BIGINT,
    completed_at BIGINT,
    summary TEXT,
    work TEXT,
    CHECK ((completed_at IS NULL) = (status IN ('queued', 'dispatched', 'running')))
);
CREATE UNIQUE INDEX one_active_run ON runs (issue_id, agent_id) WHERE completed_at IS NULL;
CREATE UNIQUE INDEX one_active_errand ON runs (errand_id) WHERE completed_at IS NULL AND errand_id IS NOT NULL;
CREATE INDEX runs_of_errand ON runs (errand_id) WHERE errand_id IS NOT NULL;
CREATE INDEX runs_by_status ON runs (workspace_id, status, seq);
CREATE INDEX runs_of_issue ON runs (issue_id, workspace_id, seq);
CREATE INDEX runs_of_chain ON runs (chain_id, chain_depth);
CREATE INDEX runs_of_agent ON runs (agent_id, workspace_id, seq);
CREATE INDEX runs_of_conversation ON runs (issue_id, agent_id, seq);
CREATE INDEX active_runs_of_agent ON runs (agent_id, status, priority DESC, seq) WHERE completed_at IS NULL;
CREATE INDEX active_runs_of_machine ON runs (machine_id, status) WHERE completed_at IS NULL;
-- The issues that should have a run.
CREATE INDEX issues_with_agents ON issues (workspace_id)
    WHERE assignee_type <> 'member' AND notice IS NULL AND category IN ('todo', 'in_progress');

-- A reason for an agent to run. It is owed until a run that carried it completes.
CREATE TABLE triggers (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    issue_id BYTEA NOT NULL REFERENCES issues (id),
    agent_id BYTEA NOT NULL REFERENCES agents (id),
    cause TEXT NOT NULL,
    purpose TEXT NOT NULL,
    squad_id BYTEA,
    requested_by BYTEA NOT NULL,
    caused_by BYTEA,
    -- The last run that was given it.
    run_id BYTEA,
    -- It goes to the agent's next run, but starts none.
    shelved BOOLEAN NOT NULL,
    delivered BOOLEAN NOT NULL,
    seq BIGINT NOT NULL
);
CREATE INDEX triggers_of_issue ON triggers (issue_id, agent_id, delivered);

-- What carries over between one agent's runs on one issue.
CREATE TABLE conversations (
    issue_id BYTEA NOT NULL REFERENCES issues (id),
    agent_id BYTEA NOT NULL REFERENCES agents (id),
    workspace_id BYTEA NOT NULL,
    runtime_id BYTEA NOT NULL,
    repository_url TEXT,
    branch TEXT NOT NULL,
    branch_used BOOLEAN NOT NULL,
    session_id TEXT,
    -- The session has been told everything up to this event.
    told_seq BIGINT NOT NULL,
    PRIMARY KEY (issue_id, agent_id)
);

CREATE TABLE run_usage (
    run_id BYTEA NOT NULL REFERENCES runs (id),
    attempt INTEGER NOT NULL,
    workspace_id BYTEA NOT NULL,
    models TEXT NOT NULL,
    PRIMARY KEY (run_id, attempt)
);

CREATE TABLE messages (
    run_id BYTEA NOT NULL,
    seq BIGINT NOT NULL,
    attempt INTEGER NOT NULL,
    -- The daemon's own count within the attempt, which tells a repeat from a new step.
    number BIGINT NOT NULL,
    -- What the run is doing as of this message.
    headline TEXT,
    created_at BIGINT NOT NULL,
    step TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
);
