CREATE TABLE autopilots (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    title TEXT NOT NULL,
    project_id BYTEA,
    assignee_type TEXT NOT NULL,
    assignee_id BYTEA NOT NULL,
    priority TEXT NOT NULL,
    status TEXT NOT NULL,
    pause_reason TEXT,
    mode TEXT NOT NULL,
    issue_title_template TEXT,
    created_by BYTEA NOT NULL,
    -- Who last edited it.
    acts_as BYTEA NOT NULL,
    subscribers TEXT NOT NULL,
    -- How many firings in a row have failed.
    failures INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    runbook TEXT
);
CREATE INDEX autopilots_of_workspace ON autopilots (workspace_id, created_at);

CREATE TABLE autopilot_triggers (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    autopilot_id BYTEA NOT NULL REFERENCES autopilots (id),
    enabled BOOLEAN NOT NULL,
    label TEXT,
    rule TEXT NOT NULL,
    -- Set while a schedule is live: its next occurrence.
    next_run_at BIGINT,
    -- Set while a workspace event's trigger is live: it has seen the log up to here.
    seen_seq BIGINT,
    token_hash BYTEA UNIQUE,
    sealed_token BYTEA,
    sealed_secret BYTEA,
    last_fired_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX triggers_of_autopilot ON autopilot_triggers (autopilot_id);
CREATE INDEX schedules_due ON autopilot_triggers (next_run_at) WHERE next_run_at IS NOT NULL;

CREATE TABLE firings (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    autopilot_id BYTEA NOT NULL REFERENCES autopilots (id),
    trigger_id BYTEA,
    -- What it fired for: a time, an event's number or a sender's idempotency key.
    occurrence TEXT,
    source TEXT NOT NULL,
    status TEXT NOT NULL,
    issue_id BYTEA,
    created_issue BOOLEAN NOT NULL,
    run_id BYTEA,
    -- Whose runs on the issue it waits for. For a squad, everyone's.
    agent_id BYTEA,
    -- The number of the event that announced it.
    seq BIGINT NOT NULL,
    triggered_at BIGINT NOT NULL,
    completed_at BIGINT,
    reason TEXT,
    output TEXT,
    -- Of a run with no issue, as it was when it fired.
    prompt TEXT,
    payload TEXT
);
CREATE UNIQUE INDEX one_firing_per_occurrence ON firings (trigger_id, occurrence);
CREATE INDEX firings_of_autopilot ON firings (autopilot_id, seq);
CREATE INDEX firings_of_issue ON firings (issue_id) WHERE issue_id IS NOT NULL;
CREATE INDEX unfinished_firings ON firings (autopilot_id) WHERE completed_at IS NULL;

CREATE TABLE webhook_deliveries (
    id BYTEA PRIMARY KEY,
    autopilot_id BYTEA NOT NULL REFERENCES autopilots (id),
    trigger_id BYTEA NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    event TEXT,
    idempotency_key TEXT,
    firing_id BYTEA,
    replay_of BYTEA,
    -- The number of the event that announced it.
    seq BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    body TEXT
);
CREATE INDEX deliveries_of_autopilot ON webhook_deliveries (autopilot_id, seq);

CREATE TABLE saved_actions (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    name TEXT NOT NULL,
    agent_id BYTEA NOT NULL REFERENCES agents (id),
    created_by BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    prompt TEXT NOT NULL
);
CREATE INDEX actions_of_workspace ON saved_actions (workspace_id);
