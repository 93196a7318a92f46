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
