-- Times are microseconds since 1970. Values, state and history are JSON text, which keeps every digit.

-- One row.
CREATE TABLE tokenway_meta (
    schema_version BIGINT NOT NULL,
    definitions BIGINT NOT NULL,
    directory_version BIGINT NOT NULL,
    directory TEXT NOT NULL
);
INSERT INTO tokenway_meta VALUES (0, 0, 0, '{}');

CREATE TABLE tokenway_definitions (
    place BIGINT PRIMARY KEY,
    process TEXT NOT NULL,
    version BIGINT NOT NULL,
    file TEXT NOT NULL,
    source TEXT NOT NULL,
    deployed_at BIGINT NOT NULL
);

-- A running root. Its revision is the length of its history. A large root has no state here, but patches.
CREATE TABLE tokenway_roots (
    id {id} PRIMARY KEY,
    revision BIGINT NOT NULL,
    state TEXT
);

CREATE TABLE tokenway_patches (
    root {id} NOT NULL,
    revision BIGINT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (root, revision)
);

-- Every instance, running or ended. The record is the truth; the other columns are for finding it.
CREATE TABLE tokenway_instances (
    id {id} PRIMARY KEY,
    root {id} NOT NULL,
    parent {id},
    process TEXT NOT NULL,
    status TEXT NOT NULL,
    business_key TEXT,
    ended_at BIGINT,
    record TEXT NOT NULL
) {small_rows};
CREATE INDEX tokenway_instances_by_process ON tokenway_instances (process, id);
CREATE INDEX tokenway_instances_by_status ON tokenway_instances (status, id);
CREATE INDEX tokenway_instances_by_root ON tokenway_instances (root) WHERE parent IS NOT NULL;
CREATE INDEX tokenway_instances_by_key ON tokenway_instances (business_key, id) WHERE business_key IS NOT NULL;
CREATE UNIQUE INDEX tokenway_running_keys ON tokenway_instances (process, business_key)
    WHERE business_key IS NOT NULL AND status = 'running';

-- What tokens wait for. A closed wait has no topic, and stays so that a late command is told that it is late.
CREATE TABLE tokenway_waits (
    id {id} PRIMARY KEY,
    root {id} NOT NULL,
    kind TEXT NOT NULL,
    topic TEXT,
    due BIGINT NOT NULL
) {small_rows};
CREATE INDEX tokenway_waits_by_topic ON tokenway_waits (topic, due, id) WHERE topic IS NOT NULL;
CREATE INDEX tokenway_open_tasks ON tokenway_waits (id) WHERE kind = 'task' AND topic IS NOT NULL;

-- The events of one command, and the sequence number of the last of them.
CREATE TABLE tokenway_history (
    root {id} NOT NULL,
    last BIGINT NOT NULL,
    entries TEXT NOT NULL,
    PRIMARY KEY (root, last)
) {small_rows};

CREATE TABLE tokenway_participants (
    participant TEXT NOT NULL,
    instance {id} NOT NULL,
    root {id} NOT NULL,
    PRIMARY KEY (participant, instance)
) {small_rows};

-- The answer to each command that had a request id.
CREATE TABLE tokenway_requests (
    id TEXT PRIMARY KEY,
    root {id},
    at BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    answer TEXT NOT NULL
);

-- Messages and signals on their way. The topic is spelled as in tokenway_waits, and the address is the same as JSON.
CREATE TABLE tokenway_letters (
    id {id} PRIMARY KEY,
    topic TEXT NOT NULL,
    address TEXT NOT NULL,
    expires BIGINT NOT NULL,
    letter TEXT NOT NULL
);
CREATE INDEX tokenway_letters_by_topic ON tokenway_letters (topic, id);

-- Timer starts that have fired, and what is left of their timers.
CREATE TABLE tokenway_schedules (
    id TEXT PRIMARY KEY,
    fired BIGINT NOT NULL,
    timer TEXT NOT NULL
);

-- Accounts, API keys, sessions and failed sign-ins. A key or session has its digest for an id, and its account for an owner.
CREATE TABLE tokenway_records (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    owner TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (kind, id)
) {small_rows};
CREATE INDEX tokenway_records_by_owner ON tokenway_records (kind, owner);
