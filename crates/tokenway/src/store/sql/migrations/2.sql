-- A root's revision counts its commits. Until now it was the length of its history, which gets a column of its own.
ALTER TABLE tokenway_roots ADD COLUMN history_length BIGINT NOT NULL DEFAULT 0;
-- Its size is known before it is read, so that an engine can make room for a large one.
ALTER TABLE tokenway_roots ADD COLUMN size BIGINT NOT NULL DEFAULT 0;
UPDATE tokenway_roots SET history_length = revision,
    size = COALESCE((SELECT sum(length(p.state)) FROM tokenway_patches p WHERE p.root = tokenway_roots.id), 0);
-- Patches are numbered without gaps, so that a lost one is noticed. The detour below zero keeps their keys unique.
UPDATE tokenway_patches SET revision = -n.gapless
    FROM (SELECT root, revision, max(revision) OVER later + 1 - row_number() OVER later AS gapless FROM tokenway_patches
        WINDOW later AS (PARTITION BY root ORDER BY revision DESC)) n
    WHERE n.root = tokenway_patches.root AND n.revision = tokenway_patches.revision AND n.gapless <> n.revision;
UPDATE tokenway_patches SET revision = -revision WHERE revision < 0;

-- Open tasks, with what lists filter and sort by. The id begins with the time of creation. The audience, as JSON, says
-- who a task is for; the columns after it are for finding it by that. task_lists.rs explains the shelves.
CREATE TABLE tokenway_tasks (
    id {id} PRIMARY KEY,
    root {id} NOT NULL,
    process TEXT NOT NULL DEFAULT '',
    shelf BIGINT NOT NULL DEFAULT 0,
    -- The largest number if it has none, so that it comes last.
    due BIGINT NOT NULL DEFAULT 9223372036854775807,
    -- 100 minus its priority.
    priority_rank BIGINT NOT NULL DEFAULT 50,
    audience TEXT NOT NULL,
    -- Always 1. It begins the operator's indexes, so that PostgreSQL cannot choose one of those for a user's list.
    everyone BIGINT NOT NULL DEFAULT 1,
    topic TEXT NOT NULL,
    task_group TEXT,
    is_assigned BIGINT NOT NULL,
    audience_key TEXT,
    delegate TEXT,
    -- The instance whose title it shows.
    titled {id},
    -- Its texts, folded for searching. Here and in title_words, NULL leaves a search to the root.
    words TEXT
) {small_rows};
ALTER TABLE tokenway_instances ADD COLUMN title_words TEXT;
INSERT INTO tokenway_tasks (id, root, audience, topic, is_assigned)
    SELECT id, root, '{}', topic, 0 FROM tokenway_waits WHERE kind = 'task' AND topic IS NOT NULL;

-- Each kind of list in each order. A task with no due time and the usual priority is only in the first of each three.
CREATE INDEX tokenway_tasks_by_age ON tokenway_tasks (everyone, process, shelf, id);
CREATE INDEX tokenway_tasks_by_due ON tokenway_tasks (everyone, process, shelf, due, id) WHERE shelf <> 0;
CREATE INDEX tokenway_tasks_by_priority ON tokenway_tasks (everyone, process, shelf, priority_rank, id) WHERE shelf <> 0;
CREATE INDEX tokenway_topic_tasks_by_age ON tokenway_tasks (topic, process, shelf, id);
CREATE INDEX tokenway_topic_tasks_by_due ON tokenway_tasks (topic, process, shelf, due, id) WHERE shelf <> 0;
CREATE INDEX tokenway_topic_tasks_by_priority ON tokenway_tasks (topic, process, shelf, priority_rank, id) WHERE shelf <> 0;
CREATE INDEX tokenway_audience_tasks_by_age ON tokenway_tasks (task_group, is_assigned, audience_key, process, shelf, id)
    WHERE task_group IS NOT NULL;
CREATE INDEX tokenway_audience_tasks_by_due ON tokenway_tasks (task_group, is_assigned, audience_key, process, shelf, due, id)
    WHERE task_group IS NOT NULL AND shelf <> 0;
CREATE INDEX tokenway_audience_tasks_by_priority
    ON tokenway_tasks (task_group, is_assigned, audience_key, process, shelf, priority_rank, id)
    WHERE task_group IS NOT NULL AND shelf <> 0;
CREATE INDEX tokenway_delegated_tasks_by_age ON tokenway_tasks (delegate, process, shelf, id) WHERE delegate IS NOT NULL;
CREATE INDEX tokenway_delegated_tasks_by_due ON tokenway_tasks (delegate, process, shelf, due, id)
    WHERE delegate IS NOT NULL AND shelf <> 0;
CREATE INDEX tokenway_delegated_tasks_by_priority ON tokenway_tasks (delegate, process, shelf, priority_rank, id)
    WHERE delegate IS NOT NULL AND shelf <> 0;

-- A task's row in tokenway_waits now only leads to its root, and keeps its place in lists for a page that follows it.
ALTER TABLE tokenway_waits ADD COLUMN task_due BIGINT;
ALTER TABLE tokenway_waits ADD COLUMN priority_rank BIGINT;
UPDATE tokenway_waits SET topic = NULL WHERE kind = 'task' AND topic IS NOT NULL;
DROP INDEX tokenway_open_tasks;

-- Only a root's state has the rest of what the index holds. An engine works these off before its first command.
CREATE TABLE tokenway_reindex (root {id} PRIMARY KEY) {small_rows};
INSERT INTO tokenway_reindex SELECT DISTINCT root FROM tokenway_tasks;

-- Who is away, as JSON. A change raises directory_version, which every command already reads.
ALTER TABLE tokenway_meta ADD COLUMN absences TEXT NOT NULL DEFAULT '[]';

CREATE INDEX tokenway_letters_by_expiry ON tokenway_letters (expires, id);

-- The values of a signal, which its copies share. Those have ids from first_letter to last_letter.
CREATE TABLE tokenway_signal_values (
    first_letter {id} PRIMARY KEY,
    last_letter {id} NOT NULL,
    topic TEXT NOT NULL,
    signal_values TEXT NOT NULL
);

-- Uploaded files. One that has not been submitted expires. `claims` counts the commits that have named it.
CREATE TABLE tokenway_files (
    id {id} PRIMARY KEY,
    uploader TEXT NOT NULL,
    size BIGINT NOT NULL,
    expires BIGINT,
    claims BIGINT NOT NULL,
    record TEXT NOT NULL
) {small_rows};
CREATE INDEX tokenway_files_by_expiry ON tokenway_files (expires) WHERE expires IS NOT NULL;
CREATE INDEX tokenway_files_by_uploader ON tokenway_files (uploader, expires) WHERE expires IS NOT NULL;

-- SQLite keeps bytes as they are, whatever their column's type is called.
CREATE TABLE tokenway_file_contents (id {id} PRIMARY KEY, content BYTEA NOT NULL);

-- A root that holds a file has a row with an empty reader, and one for each user who did a task there that showed it.
CREATE TABLE tokenway_file_uses (
    file {id} NOT NULL,
    root {id} NOT NULL,
    reader TEXT NOT NULL,
    PRIMARY KEY (file, root, reader)
) {small_rows};

-- The feed, which feed.rs explains. A row of either table names a row of tokenway_history, and counts its events.
CREATE TABLE tokenway_arrivals (arrival {serial_key}, root {id} NOT NULL, last BIGINT NOT NULL, events BIGINT NOT NULL);
-- The place is that of the row's last event.
CREATE TABLE tokenway_feed (
    place BIGINT PRIMARY KEY,
    root {id} NOT NULL,
    last BIGINT NOT NULL,
    events BIGINT NOT NULL
) {small_rows};
-- Earlier history comes first, root by root.
INSERT INTO tokenway_feed (place, root, last, events)
    SELECT sum(events) OVER (ORDER BY root, last), root, last, events
    FROM (SELECT root, last, last - COALESCE(lag(last) OVER (PARTITION BY root ORDER BY last), 0) AS events
        FROM tokenway_history) chunks
    WHERE events > 0;
INSERT INTO tokenway_records (kind, id, owner, value)
    SELECT 'feed', 'end', '', CAST(f.place AS TEXT) FROM tokenway_feed f ORDER BY f.place DESC LIMIT 1;
