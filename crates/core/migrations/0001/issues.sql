CREATE TABLE issues (
    id BYTEA PRIMARY KEY,
    -- For a deleted issue, the id of its workspace's trash.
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
    -- What else its card shows, as JSON.
    badges TEXT,
    -- What its card shows of its branches.
    proof TEXT,
    model TEXT,
    -- The issues that it waits for, and those that wait for it.
    dependencies TEXT,
    -- JSON, so that reading an issue needs no join. issue_values has the same to filter by.
    labels TEXT NOT NULL,
    properties TEXT NOT NULL,
    metadata TEXT NOT NULL,
    title TEXT NOT NULL,
    -- The title in lower case, to sort by and to find duplicates.
    title_key TEXT NOT NULL,
    description TEXT,
    UNIQUE (workspace_id, number)
);
-- Each index of issues also has a row of statistics in only-sqlite.sql.
CREATE INDEX issues_in_order ON issues (workspace_id, position, number);
CREATE INDEX issues_by_status ON issues (workspace_id, status, position, number, parent_id);
CREATE INDEX issues_by_priority ON issues (workspace_id, priority DESC, status, position, number);
CREATE INDEX issues_by_title ON issues (workspace_id, title_key, number);
CREATE INDEX issues_by_creation ON issues (workspace_id, created_at);
CREATE INDEX issues_by_update ON issues (workspace_id, updated_at);
CREATE INDEX issues_by_start ON issues (workspace_id, start_date, number) WHERE start_date IS NOT NULL;
CREATE INDEX issues_by_due ON issues (workspace_id, due_date, number) WHERE due_date IS NOT NULL;
CREATE INDEX issues_by_stage ON issues (workspace_id, stage, number) WHERE stage IS NOT NULL;
CREATE INDEX issues_by_cost ON issues (workspace_id, cost_ticks, number) WHERE cost_ticks IS NOT NULL;
CREATE INDEX issues_of_assignee ON issues (workspace_id, assignee_id, position, number, status);
CREATE INDEX issues_of_creator ON issues (workspace_id, creator_id, position, number);
CREATE INDEX issues_of_project ON issues (workspace_id, project_id, position, number) WHERE project_id IS NOT NULL;
CREATE INDEX issues_of_parent ON issues (workspace_id, parent_id, position, number) WHERE parent_id IS NOT NULL;
CREATE INDEX issues_of_model ON issues (workspace_id, model, position, number) WHERE model IS NOT NULL;
-- A query uses one of these only if it repeats the condition word for word.
CREATE INDEX issues_unlabelled ON issues (workspace_id, status, position, number) WHERE labels = '[]';
CREATE INDEX issues_needing_a_person ON issues (workspace_id, status, position, number)
    WHERE category IN ('in_review', 'blocked') OR (notice IS NOT NULL AND category NOT IN ('done', 'cancelled'));

-- A row for each label, property value and metadata value that an issue has.
CREATE TABLE issue_values (
    workspace_id BYTEA NOT NULL,
    field TEXT NOT NULL,
    -- Encoded so that the bytes sort as the values do.
    value BYTEA NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, field, value, number)
);
CREATE INDEX values_of_issue ON issue_values (workspace_id, number, field);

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

CREATE TABLE deleted_issues (
    issue_id BYTEA PRIMARY KEY REFERENCES issues (id),
    workspace_id BYTEA NOT NULL,
    deleted_by BYTEA NOT NULL,
    deleted_at BIGINT NOT NULL,
    -- The sub-issues that it left behind, which go back under it if it is restored.
    children TEXT NOT NULL
);
CREATE INDEX deleted_issues_by_age ON deleted_issues (deleted_at);

CREATE TABLE labels (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    name TEXT NOT NULL,
    color TEXT NOT NULL,
    description TEXT NOT NULL,
    usage_count BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX labels_of_workspace ON labels (workspace_id);

CREATE TABLE properties (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    description TEXT NOT NULL,
    icon TEXT NOT NULL,
    config TEXT NOT NULL,
    position INTEGER NOT NULL,
    archived BOOLEAN NOT NULL,
    usage_count BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX properties_of_workspace ON properties (workspace_id);

-- The custom ones only.
CREATE TABLE statuses (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    category TEXT NOT NULL,
    color TEXT NOT NULL,
    description TEXT NOT NULL,
    position INTEGER NOT NULL,
    UNIQUE (workspace_id, key)
);

CREATE TABLE views (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    owner_id BYTEA NOT NULL,
    name TEXT NOT NULL,
    shared BOOLEAN NOT NULL,
    query TEXT NOT NULL,
    display TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX views_of_workspace ON views (workspace_id);
