CREATE TABLE goals (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    body       TEXT   NOT NULL,
    state      TEXT   NOT NULL,
    awaits     TEXT,
    folder     TEXT,
    created_at BIGINT NOT NULL,
    closed_at  BIGINT
);
CREATE UNIQUE INDEX goals_standing ON goals (session_id) WHERE closed_at IS NULL;
CREATE INDEX goals_by_session ON goals (session_id, id);
CREATE INDEX goals_by_state ON goals (state, session_id) WHERE closed_at IS NULL;
CREATE INDEX goals_by_awaits ON goals (awaits) WHERE awaits IS NOT NULL;

INSERT INTO goals (id, session_id, body, state, awaits, created_at)
SELECT CAST(substr(goal, 7, strpos(goal, ',') - 7) AS BIGINT), id, goal, goal_state, awaits, created_at
FROM sessions WHERE goal IS NOT NULL;
UPDATE goals SET created_at = COALESCE((
    SELECT m.created_at FROM messages m WHERE m.session_id = goals.session_id AND m.id > goals.id
    ORDER BY m.id LIMIT 1
), created_at);

DROP INDEX sessions_by_awaits;
ALTER TABLE sessions DROP COLUMN goal;
ALTER TABLE sessions DROP COLUMN awaits;
CREATE INDEX sessions_set_aside ON sessions (id) WHERE goal_state <> 'achieved' AND left_at IS NOT NULL;

ALTER TABLE sessions ADD COLUMN paste TEXT;
-- The JSON of the notes that the model has yet to be given.
ALTER TABLE sessions ADD COLUMN notes TEXT;

CREATE TABLE goal_actions (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    goal_id    BIGINT NOT NULL,
    person     TEXT,
    body       TEXT   NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX goal_actions_by_session ON goal_actions (session_id, id);

ALTER TABLE goal_log RENAME TO verdicts;
ALTER TABLE verdicts ADD COLUMN goal_id BIGINT;
UPDATE verdicts SET goal_id = g.id FROM goals g WHERE g.session_id = verdicts.session_id AND g.id < verdicts.id;
DROP INDEX goal_log_by_session;
CREATE INDEX verdicts_by_session ON verdicts (session_id, id);
CREATE INDEX verdicts_by_goal ON verdicts (goal_id, id);

CREATE TABLE goal_spans AS
SELECT g.id AS goal_id, g.session_id, v.id AS last_id
FROM goals g LEFT JOIN verdicts v
ON g.state = 'achieved' AND v.id = (SELECT MAX(id) FROM verdicts WHERE goal_id = g.id);
CREATE INDEX goal_spans_by_session ON goal_spans (session_id);

ALTER TABLE model_calls ADD COLUMN goal_id BIGINT;
UPDATE model_calls SET goal_id = g.goal_id FROM goal_spans g
WHERE g.session_id = model_calls.session_id AND model_calls.id BETWEEN g.goal_id AND COALESCE(g.last_id, model_calls.id);

ALTER TABLE messages ADD COLUMN goal_id BIGINT;
ALTER TABLE messages ADD COLUMN turn_id BIGINT;

ALTER TABLE messages ADD COLUMN origin TEXT;
UPDATE messages SET goal_id = g.goal_id FROM goal_spans g
WHERE g.session_id = messages.session_id AND messages.id BETWEEN g.goal_id AND COALESCE(g.last_id, messages.id);
UPDATE messages SET turn_id = t.id FROM turns t
WHERE t.ended_at IS NULL AND t.session_id = messages.session_id AND t.id < messages.id;
UPDATE messages SET origin = '"continuation"' WHERE body LIKE '{"role":"user","text":"[Continuing toward your standing goal]%';
UPDATE messages SET origin = '"summary"' WHERE body LIKE '{"role":"user","text":"[The conversation so far has been replaced%';
UPDATE messages SET origin = '"job"' WHERE body LIKE '{"role":"user","text":"[A job that was scheduled in this chat is due%';
CREATE INDEX messages_by_goal ON messages (goal_id, id) WHERE goal_id IS NOT NULL;
CREATE INDEX messages_opening_contexts ON messages (session_id, id) WHERE opens = 'context';

ALTER TABLE turns ADD COLUMN goal_id BIGINT;
UPDATE turns SET goal_id = g.id FROM goals g
WHERE g.session_id = turns.session_id AND g.id < turns.id AND turns.state LIKE '%"on_budget":true%';
UPDATE turns SET state = replace(state, '},"for_goal"', '}},"for_goal"') WHERE state LIKE '%"phase":{"awaiting_approval"%';
UPDATE turns SET state = replace(replace(replace(replace(replace(replace(replace(replace(state,
    '"phase":"running"', '"stage":{"work":"ready"}'),
    '"phase":"approved"', '"stage":{"work":"approved"}'),
    '"phase":"in_tool"', '"stage":{"work":"in_tool"}'),
    '"phase":{"awaiting_approval"', '"stage":{"work":{"awaiting_approval"'),
    '"phase":"compacting"', '"stage":"compact"'),
    '"phase":{"receiving"', '"stage":{"receive"'),
    '"phase":{"judging"', '"stage":{"judge"'),
    '"phase":{"checking"', '"stage":{"check"');
UPDATE turns SET state = replace(replace(replace(replace(state,
    '"is_scheduled":false', '"origin":"person"'),
    '"is_scheduled":true', '"origin":"job"'),
    '"on_budget":false', '"goal":null,"may_overspend":false'),
    '"on_budget":true', '"goal":' || COALESCE(CAST(goal_id AS TEXT), 'null') || ',"may_overspend":false');

ALTER TABLE outbox ADD COLUMN session_id BIGINT;
ALTER TABLE outbox ADD COLUMN goal_id BIGINT;
-- The piece is a part of a reply other than its first.
ALTER TABLE outbox ADD COLUMN continues BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE outbox SET session_id = (
    SELECT id FROM (
        SELECT s.id, COALESCE((SELECT MAX(m.id) FROM messages m WHERE m.session_id = s.id AND m.id < outbox.id), s.id) AS last
        FROM sessions s
        WHERE s.chat = outbox.chat AND s.id < outbox.id AND (s.left_at IS NULL OR s.left_at >= outbox.created_at)
    ) AS candidates ORDER BY last DESC LIMIT 1
);
UPDATE outbox SET goal_id = g.goal_id FROM goal_spans g
WHERE g.session_id = outbox.session_id AND g.goal_id < outbox.id AND (g.last_id IS NULL OR outbox.id < g.last_id
    OR outbox.text LIKE '✓ Goal achieved%');
UPDATE outbox SET kind = '{' || kind || ':"' || CASE
    WHEN text LIKE '⊙ Goal set%' THEN 'goal_set'
    WHEN text LIKE '⊙ Goal:%' THEN 'goal_status'
    WHEN text LIKE '↻ Continuing%' THEN 'goal_continuing'
    WHEN text LIKE '⏳ Goal waiting%' THEN 'goal_waiting'
    WHEN text LIKE '▶ Goal%' THEN 'goal_woke'
    WHEN text LIKE '⏸ Goal paused%' THEN 'goal_paused'
    WHEN text LIKE '⛔ Goal blocked%' THEN 'goal_blocked'
    WHEN text LIKE '✓ Goal achieved%' THEN 'goal_achieved'
    WHEN text LIKE '⚠%' THEN 'warning'
    ELSE 'info'
END || '"}' WHERE kind IN ('"notice"', '"urgent"');
CREATE INDEX outbox_log_by_session ON outbox (session_id, id) WHERE state = 'logged';
DROP TABLE goal_spans;

ALTER TABLE jobs ADD COLUMN approved BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE jobs ADD COLUMN gate TEXT;
-- The time at which a job was next due when it was stopped.
ALTER TABLE jobs ADD COLUMN was_due_at BIGINT;

CREATE TABLE idempotency_keys (
    chat    TEXT COLLATE "C" NOT NULL,
    key     TEXT COLLATE "C" NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (chat, key)
);
INSERT INTO idempotency_keys
SELECT substr(key, 1, strpos(key, chr(10)) - 1), substr(key, strpos(key, chr(10)) + 1), seen_at
FROM seen_events WHERE platform = 'owner';

CREATE TABLE cap_notices (
    chat TEXT COLLATE "C" PRIMARY KEY,
    day  BIGINT NOT NULL
);
INSERT INTO cap_notices
SELECT substr(key, 1, length(key) - 21), MAX(seen_at) / 86400000 * 86400000
FROM seen_events WHERE platform = 'meter' GROUP BY 1;
DELETE FROM seen_events WHERE platform IN ('owner', 'meter', 'schedule');

CREATE TABLE bookmarks (
    mark TEXT COLLATE "C" PRIMARY KEY,
    chat TEXT COLLATE "C" NOT NULL
);
INSERT INTO bookmarks SELECT name, value FROM cursors WHERE platform = 'owner';

CREATE TABLE imports (
    thing   TEXT COLLATE "C" PRIMARY KEY,
    version TEXT NOT NULL
);
INSERT INTO imports SELECT name, value FROM cursors WHERE platform = 'import hermes';

CREATE TABLE pruning (
    id           BIGINT PRIMARY KEY CHECK (id = 1),
    trusted_time TEXT NOT NULL
);
INSERT INTO pruning SELECT 1, value FROM cursors WHERE platform = 'pruning';

CREATE TABLE ballast (
    noise TEXT NOT NULL
);
DELETE FROM cursors WHERE platform IN ('owner', 'import hermes', 'pruning', 'store');

ALTER TABLE model_calls ADD COLUMN cache_writes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE model_calls ADD COLUMN partly_priced BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE deleted_usage (
    period_start  BIGINT NOT NULL,
    platform      TEXT COLLATE "C" NOT NULL,
    purpose       TEXT COLLATE "C" NOT NULL,
    model         TEXT COLLATE "C" NOT NULL,
    calls         BIGINT NOT NULL,
    input         BIGINT NOT NULL,
    cached        BIGINT NOT NULL,
    cache_writes  BIGINT NOT NULL,
    output        BIGINT NOT NULL,
    cost          BIGINT,
    partly_priced BOOLEAN NOT NULL,
    estimated     BOOLEAN NOT NULL,
    PRIMARY KEY (period_start, platform, purpose, model)
);

CREATE TABLE sign_ins (
    id         TEXT COLLATE "C" PRIMARY KEY,
    issuer     TEXT NOT NULL,
    digest     TEXT COLLATE "C" NOT NULL UNIQUE,
    browser    TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

ALTER TABLE sessions ADD COLUMN parent_id BIGINT;
CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
ALTER TABLE sessions ADD COLUMN folders TEXT;
ALTER TABLE sessions ADD COLUMN unrecorded TEXT;
ALTER TABLE sessions ADD COLUMN repository TEXT;
CREATE UNIQUE INDEX sessions_by_repository ON sessions (repository) WHERE repository IS NOT NULL;

CREATE TABLE checkpoints (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT  NOT NULL REFERENCES sessions (id),
    turn_id    BIGINT  NOT NULL,
    goal_id    BIGINT,
    body       TEXT    NOT NULL,
    is_open    BOOLEAN NOT NULL,
    created_at BIGINT  NOT NULL
);
CREATE INDEX checkpoints_by_session ON checkpoints (session_id, id);
CREATE INDEX checkpoints_open ON checkpoints (id) WHERE is_open;

CREATE TABLE baselines (
    goal_id    BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    body       TEXT   NOT NULL
);

CREATE TABLE rollbacks (
    session_id BIGINT PRIMARY KEY REFERENCES sessions (id),
    turn_id    BIGINT NOT NULL,
    body       TEXT   NOT NULL
);

ALTER TABLE jobs ADD COLUMN author TEXT;
ALTER TABLE queue ADD COLUMN author TEXT;
ALTER TABLE messages ADD COLUMN author TEXT;

CREATE TABLE authors AS
SELECT id AS session_id, chat, left_at, CASE
    WHEN platform = 'webhook' THEN '{"person":' || to_json(split_part(chat, '/', 1))::text || ',"role":"route"}'
    ELSE '{"person":' || to_json(person)::text || ',"role":"owner"}'
END AS author
FROM sessions WHERE platform = 'webhook' OR person IS NOT NULL;
UPDATE goals SET body = '{"author":' || a.author || ',' || substr(body, 2) FROM authors a WHERE a.session_id = goals.session_id;
UPDATE turns SET state = '{"author":' || a.author || ',' || substr(state, 2) FROM authors a
WHERE a.session_id = turns.session_id AND turns.ended_at IS NULL;
UPDATE queue SET author = a.author FROM authors a WHERE a.session_id = queue.session_id;
UPDATE jobs SET author = a.author FROM authors a WHERE a.chat = jobs.chat AND a.left_at IS NULL;
DROP TABLE authors;

ALTER TABLE pairing_requests ADD COLUMN declined BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE owners (
    person    TEXT    PRIMARY KEY,
    inherited BOOLEAN NOT NULL
);
INSERT INTO owners SELECT platform || ':' || user_id, TRUE FROM paired_users;

CREATE TABLE chores (
    name TEXT PRIMARY KEY
);
INSERT INTO chores SELECT 'inherit owners' WHERE EXISTS (SELECT 1 FROM sessions) OR EXISTS (SELECT 1 FROM cursors);

CREATE TABLE daily_spending (
    person TEXT    PRIMARY KEY,
    day    TEXT    NOT NULL,
    tokens BIGINT  NOT NULL,
    cost   BIGINT  NOT NULL,
    told   BOOLEAN NOT NULL
);

ALTER TABLE goals ADD COLUMN chat TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN number BIGINT NOT NULL DEFAULT 0;
ALTER TABLE goals ADD COLUMN needs_person BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE goals SET chat = n.chat, number = n.number, body = '{"number":' || n.number || ',' || substr(body, 2),
    needs_person = state = 'blocked' OR body LIKE '%"state":{"paused":{%'
FROM (
    SELECT g.id, s.chat, ROW_NUMBER() OVER (PARTITION BY s.chat ORDER BY g.id) AS number
    FROM goals g JOIN sessions s ON s.id = g.session_id
) AS n WHERE n.id = goals.id;
CREATE INDEX goals_by_number ON goals (chat, number);
CREATE INDEX goals_needing_person ON goals (session_id) WHERE needs_person AND closed_at IS NULL;

CREATE TABLE lines (
    chat         TEXT COLLATE "C"    PRIMARY KEY,
    body         TEXT    NOT NULL,
    needs_person BOOLEAN NOT NULL
);

CREATE TABLE goal_requests (
    id   BIGINT PRIMARY KEY,
    body TEXT NOT NULL
);

ALTER TABLE sessions ADD COLUMN assignment TEXT;
ALTER TABLE sessions ADD COLUMN effort TEXT;
ALTER TABLE queue ADD COLUMN heading TEXT;

CREATE TABLE search (
    id    BIGINT PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    terms TEXT COLLATE "C" NOT NULL
);
CREATE INDEX search_index ON search USING GIN (string_to_array(terms, ' '));

ALTER TABLE sessions ADD COLUMN used_at BIGINT NOT NULL DEFAULT 0;
UPDATE sessions SET used_at = COALESCE(
    (SELECT m.created_at FROM messages m WHERE m.session_id = sessions.id ORDER BY m.id DESC LIMIT 1), created_at
);
CREATE INDEX sessions_by_use ON sessions (used_at, id);

ALTER TABLE outbox ADD COLUMN gist TEXT;

CREATE TABLE incidents (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    goal_id    BIGINT,
    body       TEXT   NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX incidents_by_session ON incidents (session_id, id);

CREATE TABLE image_parts (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    key        TEXT COLLATE "C" NOT NULL,
    part       BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    base64     TEXT   NOT NULL
);
CREATE UNIQUE INDEX image_parts_by_key ON image_parts (session_id, key, part);
INSERT INTO image_parts
SELECT id, session_id, CAST(id AS TEXT), 0, created_at, rtrim(substr(body, strpos(body, '"base64":"') + 10), '"}')
FROM messages WHERE body LIKE '{"role":"image",%"base64":"%';
UPDATE messages
SET body = substr(body, 1, strpos(body, '"base64":"') - 1) || '"key":"' || p.key || '","size":' || length(p.base64) || '}'
FROM image_parts p WHERE p.id = messages.id;

CREATE TABLE trimmed_messages (
    id   BIGINT PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    body TEXT NOT NULL
);
