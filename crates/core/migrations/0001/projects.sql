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
