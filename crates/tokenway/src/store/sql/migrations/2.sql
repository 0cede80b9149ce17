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
-- who a task is for; the columns after it are for finding it by that.
CREATE TABLE tokenway_tasks (
    id {id} PRIMARY KEY,
    root {id} NOT NULL,
    process TEXT,
    due BIGINT,
    priority BIGINT NOT NULL DEFAULT 50,
    audience TEXT NOT NULL,
    topic TEXT NOT NULL,
    task_group TEXT,
    is_assigned BIGINT NOT NULL,
    audience_key TEXT,
    delegate TEXT
) {small_rows};
INSERT INTO tokenway_tasks (id, root, audience, topic, is_assigned)
    SELECT id, root, '{}', topic, 0 FROM tokenway_waits WHERE kind = 'task' AND topic IS NOT NULL;
CREATE INDEX tokenway_tasks_by_topic ON tokenway_tasks (topic, id);
CREATE INDEX tokenway_tasks_by_group ON tokenway_tasks (task_group, is_assigned, audience_key, id)
    WHERE task_group IS NOT NULL;
CREATE INDEX tokenway_tasks_by_delegate ON tokenway_tasks (delegate, id) WHERE delegate IS NOT NULL;

-- A task's row in tokenway_waits now only leads to its root.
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
