CREATE TABLE checks (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    project_id BYTEA REFERENCES projects (id) ON DELETE CASCADE,
    issue_id BYTEA REFERENCES issues (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    command TEXT NOT NULL,
    timeout_seconds INTEGER NOT NULL,
    -- Without one it is for every repository.
    repository_url TEXT,
    author_id BYTEA NOT NULL,
    seq BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX checks_of_project ON checks (project_id);
CREATE INDEX checks_of_issue ON checks (issue_id);

CREATE TABLE review_settings (
    project_id BYTEA PRIMARY KEY REFERENCES projects (id) ON DELETE CASCADE,
    reviewers TEXT NOT NULL,
    store_patches BOOLEAN NOT NULL
);

-- An agent's branch of an issue in one repository, once it has commits of its own, with the evidence about them.
CREATE TABLE branches (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    issue_id BYTEA NOT NULL REFERENCES issues (id) ON DELETE CASCADE,
    agent_id BYTEA NOT NULL,
    machine_id BYTEA NOT NULL,
    repository_url TEXT NOT NULL,
    base TEXT,
    name TEXT NOT NULL,
    state TEXT NOT NULL,
    -- Both the branch and its issue are open.
    is_live BOOLEAN NOT NULL,
    by_assignee BOOLEAN NOT NULL,
    -- Muster blocked the issue for its checks, and nobody has set the status since.
    holds_issue BOOLEAN NOT NULL,
    head TEXT NOT NULL,
    base_commit TEXT NOT NULL,
    foreign_commit TEXT,
    file_count BIGINT NOT NULL,
    additions BIGINT NOT NULL,
    deletions BIGINT NOT NULL,
    moved_at BIGINT NOT NULL,
    -- The latest commits that the head is known to hold.
    past_heads TEXT NOT NULL,
    files TEXT NOT NULL,
    flags TEXT NOT NULL,
    results TEXT NOT NULL,
    merge_test TEXT,
    UNIQUE (issue_id, agent_id, repository_url)
);
CREATE INDEX live_branches ON branches (workspace_id, is_live, repository_url, moved_at);

-- Two live branches that touch the same files. The first moved last.
CREATE TABLE branch_overlaps (
    branch_id BYTEA NOT NULL REFERENCES branches (id) ON DELETE CASCADE,
    other_id BYTEA NOT NULL REFERENCES branches (id) ON DELETE CASCADE,
    -- The machine that has yet to try their merge.
    asks_machine BYTEA,
    files TEXT NOT NULL,
    conflicts TEXT,
    PRIMARY KEY (branch_id, other_id)
);
CREATE INDEX overlaps_of_other ON branch_overlaps (other_id);
CREATE INDEX untried_overlaps ON branch_overlaps (asks_machine) WHERE asks_machine IS NOT NULL;

-- Only for projects that chose to store them.
CREATE TABLE patches (
    branch_id BYTEA PRIMARY KEY REFERENCES branches (id) ON DELETE CASCADE,
    -- The machine that has yet to send it.
    asks_machine BYTEA,
    content BYTEA
);
CREATE INDEX unsent_patches ON patches (asks_machine) WHERE asks_machine IS NOT NULL;

CREATE TABLE reviews (
    id BYTEA PRIMARY KEY,
    issue_id BYTEA NOT NULL REFERENCES issues (id) ON DELETE CASCADE,
    reviewer_type TEXT NOT NULL,
    reviewer_id BYTEA NOT NULL,
    verdict TEXT NOT NULL,
    comment_id BYTEA,
    run_id BYTEA,
    seq BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    commits TEXT NOT NULL,
    body TEXT NOT NULL,
    line_comments TEXT NOT NULL
);
CREATE INDEX reviews_of_issue ON reviews (issue_id, seq);
