-- Sort as SQLite does, whatever the cluster's locale.
ALTER TABLE issues ALTER COLUMN title_key TYPE TEXT COLLATE "C";
