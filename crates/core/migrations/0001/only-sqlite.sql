CREATE TABLE search_texts (
    id INTEGER PRIMARY KEY,
    workspace_id BLOB NOT NULL,
    number BIGINT NOT NULL,
    place BIGINT NOT NULL,
    closed BOOLEAN NOT NULL,
    issue_id BLOB NOT NULL,
    subject_id BLOB NOT NULL
);
CREATE INDEX search_texts_of_issue ON search_texts (issue_id, subject_id);
CREATE VIRTUAL TABLE search_terms USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii'
);
CREATE TRIGGER forget_search_terms AFTER DELETE ON search_texts BEGIN
    DELETE FROM search_terms WHERE rowid = old.id;
END;

-- On PostgreSQL it would have every comment write to all the indexes of its issue.
CREATE INDEX issues_by_activity ON issues (workspace_id, last_activity_at, number);

-- Without statistics the planner takes a workspace to hold ten rows, and reads them all rather than look up
-- three ids. These describe a large server and are never measured, so a query has one plan everywhere.
-- Each gives an index's rows, and then how many of them share its first column, its first two, and so on.
ANALYZE sqlite_schema;
INSERT INTO sqlite_stat1 VALUES
    ('issues', 'sqlite_autoindex_issues_1', '1000000 1'),
    ('issues', 'sqlite_autoindex_issues_2', '1000000 100000 1'),
    ('issues', 'issues_in_order', '1000000 100000 1 1'),
    ('issues', 'issues_by_status', '1000000 100000 50000 1 1 1'),
    ('issues', 'issues_by_priority', '1000000 100000 20000 3000 1 1'),
    ('issues', 'issues_by_title', '1000000 100000 1 1'),
    ('issues', 'issues_by_creation', '1000000 100000 1'),
    ('issues', 'issues_by_update', '1000000 100000 1'),
    ('issues', 'issues_by_activity', '1000000 100000 1 1'),
    ('issues', 'issues_by_start', '100000 10000 10 1'),
    ('issues', 'issues_by_due', '100000 10000 10 1'),
    ('issues', 'issues_by_stage', '100000 10000 1000 1'),
    ('issues', 'issues_by_cost', '500000 50000 1 1'),
    ('issues', 'issues_of_assignee', '1000000 100000 500 1 1 1'),
    ('issues', 'issues_of_creator', '1000000 100000 1000 1 1'),
    ('issues', 'issues_of_project', '500000 50000 2000 1 1'),
    ('issues', 'issues_of_parent', '100000 10000 5 1 1'),
    ('issues', 'issues_of_model', '10000 1000 200 1 1'),
    ('issues', 'issues_unlabelled', '500000 50000 20000 1 1'),
    ('issues', 'issues_needing_a_person', '500000 50000 20000 1 1'),
    ('issues', 'issues_with_agents', '10000 1000'),
    ('issue_values', 'sqlite_autoindex_issue_values_1', '3000000 300000 50000 1000 1'),
    ('issue_values', 'values_of_issue', '3000000 300000 3 1'),
    ('inbox_entries', 'sqlite_autoindex_inbox_entries_1', '1000000 1'),
    ('inbox_entries', 'sqlite_autoindex_inbox_entries_2', '1000000 3 1'),
    ('inbox_entries', 'inbox_of_member', '1000000 20000 10000 5000 2500 1 1 1 1 1'),
    ('inbox_entries', 'inbox_topics', '10000 1000 3 1'),
    ('inbox_entries', 'inbox_snoozed', '1000 1'),
    ('inbox_entries', 'inbox_to_mail', '1000 1');
-- Has this connection read them.
ANALYZE sqlite_schema;
