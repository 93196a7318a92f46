-- Sort as SQLite does, whatever the cluster's locale.
ALTER TABLE issues ALTER COLUMN title_key TYPE TEXT COLLATE "C";

CREATE TABLE search_texts (
    workspace_id BYTEA NOT NULL,
    number BIGINT NOT NULL,
    place BIGINT NOT NULL,
    closed BOOLEAN NOT NULL,
    issue_id BYTEA NOT NULL,
    subject_id BYTEA NOT NULL,
    terms TSVECTOR NOT NULL
);
CREATE INDEX search_texts_of_issue ON search_texts (issue_id, subject_id);
-- Every search reads the whole of the pending list, so it is kept short.
CREATE INDEX search_terms ON search_texts USING gin (terms) WITH (gin_pending_list_limit = 512);
