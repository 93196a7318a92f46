CREATE TABLE git_hosts (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    provider TEXT NOT NULL,
    url TEXT NOT NULL,
    auth TEXT NOT NULL,
    account TEXT NOT NULL,
    -- When there is next something to ask it.
    due_at BIGINT NOT NULL,
    -- Until then a replica is asking it, or it has asked to be left alone.
    busy_until BIGINT,
    rate_limited BOOLEAN NOT NULL,
    last_webhook_at BIGINT,
    created_at BIGINT NOT NULL,
    -- How far each of the projects' repositories has been read, by path.
    repositories TEXT NOT NULL,
    sealed_credentials BYTEA NOT NULL,
    sealed_webhook_secret BYTEA NOT NULL,
    UNIQUE (workspace_id, url)
);

-- Only those that name an issue.
CREATE TABLE pull_requests (
    id BYTEA PRIMARY KEY,
    host_id BYTEA NOT NULL REFERENCES git_hosts (id) ON DELETE CASCADE,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    state TEXT NOT NULL,
    branch TEXT NOT NULL,
    head_commit TEXT NOT NULL,
    outside BOOLEAN NOT NULL,
    stale BOOLEAN NOT NULL,
    -- By the host's clock.
    updated_at BIGINT NOT NULL,
    synced_at BIGINT NOT NULL,
    -- CI changes no list, so one that is open is read again then.
    due_at BIGINT,
    created_at BIGINT NOT NULL,
    details TEXT NOT NULL,
    -- The failures and comments that its agent has been sent.
    relayed TEXT NOT NULL,
    UNIQUE (host_id, repository, number)
);
CREATE INDEX unsettled_pull_requests ON pull_requests (host_id) WHERE due_at IS NOT NULL;

CREATE TABLE pull_request_links (
    pull_request_id BYTEA NOT NULL REFERENCES pull_requests (id) ON DELETE CASCADE,
    issue_id BYTEA NOT NULL REFERENCES issues (id) ON DELETE CASCADE,
    workspace_id BYTEA NOT NULL,
    closes BOOLEAN NOT NULL,
    -- It was merged with a closing keyword, and the issue has yet to be closed for that.
    owed BOOLEAN NOT NULL,
    PRIMARY KEY (pull_request_id, issue_id)
);
CREATE INDEX pull_requests_of_issue ON pull_request_links (issue_id);
CREATE INDEX owed_closings ON pull_request_links (workspace_id) WHERE owed;

-- Branches that have been pushed and are to get a pull request.
CREATE TABLE proposals (
    issue_id BYTEA NOT NULL REFERENCES issues (id) ON DELETE CASCADE,
    branch TEXT NOT NULL,
    host_id BYTEA NOT NULL REFERENCES git_hosts (id) ON DELETE CASCADE,
    repository TEXT NOT NULL,
    base TEXT,
    -- No person pushed it, so it waits until the issue is in review and its runs have ended.
    waits_for_review BOOLEAN NOT NULL,
    due_at BIGINT NOT NULL,
    problem TEXT,
    PRIMARY KEY (issue_id, branch, host_id, repository)
);

CREATE TABLE pull_request_settings (
    project_id BYTEA PRIMARY KEY REFERENCES projects (id) ON DELETE CASCADE,
    settings TEXT NOT NULL
);
