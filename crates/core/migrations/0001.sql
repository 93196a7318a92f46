-- Runs on SQLite and on PostgreSQL. Ids are 16 bytes and times are microseconds since 1970.

CREATE TABLE users (
    id BYTEA PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL UNIQUE,
    profile_description TEXT NOT NULL,
    language TEXT,
    timezone TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);

CREATE TABLE workspaces (
    id BYTEA PRIMARY KEY,
    name TEXT NOT NULL,
    slug TEXT NOT NULL UNIQUE,
    issue_prefix TEXT NOT NULL,
    former_prefixes TEXT NOT NULL,
    settings TEXT NOT NULL,
    repos TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    description TEXT NOT NULL,
    context TEXT NOT NULL
);

-- The row that a PostgreSQL transaction locks before it changes anything in the workspace.
CREATE TABLE counters (
    workspace_id BYTEA PRIMARY KEY REFERENCES workspaces (id),
    last_event BIGINT NOT NULL,
    last_issue BIGINT NOT NULL
);

CREATE TABLE members (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    user_id BYTEA NOT NULL REFERENCES users (id),
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (user_id, workspace_id)
);
CREATE INDEX members_of_workspace ON members (workspace_id);

CREATE TABLE tokens (
    hash BYTEA PRIMARY KEY,
    id BYTEA NOT NULL,
    kind TEXT NOT NULL,
    user_id BYTEA NOT NULL REFERENCES users (id),
    workspace_id BYTEA,
    -- The run or machine that the token acts as.
    holder_id BYTEA,
    name TEXT NOT NULL,
    expires_at BIGINT,
    created_at BIGINT NOT NULL
);
CREATE INDEX tokens_of_user ON tokens (user_id, kind);
CREATE INDEX tokens_of_holder ON tokens (holder_id) WHERE holder_id IS NOT NULL;

CREATE TABLE events (
    workspace_id BYTEA NOT NULL,
    seq BIGINT NOT NULL,
    subject_type TEXT NOT NULL,
    subject_id BYTEA NOT NULL,
    action TEXT NOT NULL,
    details TEXT NOT NULL,
    issue_id BYTEA,
    actor_type TEXT NOT NULL,
    actor_id BYTEA,
    -- The lowest role that may see it.
    audience TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, seq)
);
CREATE INDEX events_of_issue ON events (issue_id, seq) WHERE issue_id IS NOT NULL;

CREATE TABLE machines (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    daemon_id BYTEA NOT NULL,
    owner_id BYTEA NOT NULL REFERENCES users (id),
    name TEXT NOT NULL,
    device_info TEXT NOT NULL,
    daemon_version TEXT NOT NULL,
    max_concurrent INTEGER NOT NULL,
    hold TEXT,
    -- Names the one open link that may claim runs.
    link_id BYTEA,
    last_seen_at BIGINT,
    removed BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (workspace_id, daemon_id)
);

CREATE TABLE runtimes (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    machine_id BYTEA NOT NULL REFERENCES machines (id),
    key TEXT NOT NULL,
    provider TEXT NOT NULL,
    name TEXT NOT NULL,
    custom_name TEXT,
    version TEXT NOT NULL,
    installed BOOLEAN NOT NULL,
    visibility TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (machine_id, key)
);
CREATE INDEX runtimes_of_workspace ON runtimes (workspace_id);

CREATE TABLE agents (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    owner_id BYTEA NOT NULL REFERENCES users (id),
    runtime_id BYTEA NOT NULL REFERENCES runtimes (id),
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    description TEXT NOT NULL,
    model TEXT NOT NULL,
    thinking_level TEXT NOT NULL,
    max_concurrent INTEGER NOT NULL,
    strict_sandbox BOOLEAN NOT NULL,
    invocation_targets TEXT NOT NULL,
    sealed_env BYTEA,
    env_key_count INTEGER NOT NULL,
    archived_at BIGINT,
    archived_by BYTEA,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    instructions TEXT NOT NULL,
    UNIQUE (workspace_id, name_key)
);

CREATE TABLE projects (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    title TEXT NOT NULL,
    icon TEXT,
    status TEXT NOT NULL,
    priority TEXT NOT NULL,
    lead_type TEXT,
    lead_id BYTEA,
    start_date TEXT,
    due_date TEXT,
    setup_command TEXT,
    publish TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    description TEXT
);
CREATE INDEX projects_of_workspace ON projects (workspace_id);

CREATE TABLE resources (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    project_id BYTEA NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    resource_type TEXT NOT NULL,
    resource_ref TEXT NOT NULL,
    label TEXT,
    position INTEGER NOT NULL,
    link_error TEXT,
    created_by BYTEA NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX resources_of_project ON resources (project_id);

CREATE TABLE issues (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    number BIGINT NOT NULL,
    status TEXT NOT NULL,
    category TEXT NOT NULL,
    priority INTEGER NOT NULL,
    assignee_type TEXT,
    assignee_id BYTEA,
    creator_type TEXT NOT NULL,
    creator_id BYTEA NOT NULL,
    parent_id BYTEA,
    project_id BYTEA,
    position DOUBLE PRECISION NOT NULL,
    stage INTEGER,
    start_date TEXT,
    due_date TEXT,
    revision BIGINT NOT NULL,
    cost_ticks BIGINT,
    last_activity_at BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    notice TEXT,
    title TEXT NOT NULL,
    -- The title in lower case, to sort by and to find duplicates.
    title_key TEXT NOT NULL,
    description TEXT,
    UNIQUE (workspace_id, number)
);
CREATE INDEX issues_in_order ON issues (workspace_id, position, number);
-- Ends in the priority so that a filter on it reads no row in vain.
CREATE INDEX issues_by_status ON issues (workspace_id, status, position, number, priority);
CREATE INDEX issues_by_title ON issues (workspace_id, title_key);
CREATE INDEX issues_of_assignee ON issues (assignee_id, workspace_id, position) WHERE assignee_id IS NOT NULL;
CREATE INDEX issues_of_project ON issues (project_id, workspace_id, position) WHERE project_id IS NOT NULL;
CREATE INDEX issues_of_parent ON issues (parent_id, workspace_id) WHERE parent_id IS NOT NULL;

-- Totals of lists and progress of projects, so that neither counts rows.
CREATE TABLE issue_counts (
    workspace_id BYTEA NOT NULL,
    -- All zeroes for issues without a project.
    project_id BYTEA NOT NULL,
    status TEXT NOT NULL,
    priority INTEGER NOT NULL,
    category TEXT NOT NULL,
    issues INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, project_id, status, priority)
);

CREATE TABLE comments (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    issue_id BYTEA NOT NULL,
    -- The number of the event that created it.
    seq BIGINT NOT NULL,
    author_type TEXT NOT NULL,
    author_id BYTEA NOT NULL,
    kind TEXT NOT NULL,
    parent_id BYTEA,
    -- The first comment of its thread, which may be itself.
    root_id BYTEA NOT NULL,
    run_id BYTEA,
    resolved_at BIGINT,
    resolved_by_type TEXT,
    resolved_by_id BYTEA,
    revision BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX comments_of_issue ON comments (issue_id, seq);

CREATE TABLE runs (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    issue_id BYTEA REFERENCES issues (id),
    agent_id BYTEA NOT NULL REFERENCES agents (id),
    runtime_id BYTEA NOT NULL,
    machine_id BYTEA NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    purpose TEXT NOT NULL,
    priority INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    max_attempts INTEGER NOT NULL,
    requested_by BYTEA NOT NULL,
    -- How many runs lie between this one and a person's act.
    chain_depth INTEGER NOT NULL,
    trigger_comment_id BYTEA,
    trigger_summary TEXT NOT NULL,
    -- False once anyone else has set the issue's status or assignee.
    moves_issue BOOLEAN NOT NULL,
    claim TEXT,
    statement TEXT,
    session_id TEXT,
    work_dir TEXT,
    branch TEXT,
    failure TEXT,
    sandbox TEXT,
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
CREATE INDEX runs_by_status ON runs (workspace_id, status, seq);
CREATE INDEX runs_of_issue ON runs (issue_id, workspace_id, seq);
CREATE INDEX runs_of_agent ON runs (agent_id, workspace_id, seq);

-- A reason for an agent to run. It is owed until a run that carried it completes.
CREATE TABLE triggers (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    issue_id BYTEA NOT NULL REFERENCES issues (id),
    agent_id BYTEA NOT NULL REFERENCES agents (id),
    cause TEXT NOT NULL,
    requested_by BYTEA NOT NULL,
    chain_depth INTEGER NOT NULL,
    -- The last run that was given it.
    run_id BYTEA,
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
