-- The columns of Hermes's state.db that an import reads, with made-up conversations.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, source TEXT, user_id TEXT, chat_id TEXT, chat_type TEXT, thread_id TEXT, origin_json TEXT,
    model_config TEXT, parent_session_id TEXT, started_at REAL, cwd TEXT, title TEXT
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT, tool_calls TEXT,
    timestamp REAL DEFAULT 1700000100.5, active INTEGER DEFAULT 1
);
CREATE INDEX messages_by_session ON messages (session_id);
CREATE TABLE state_meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE gateway_routing (session_key TEXT, entry_json TEXT, updated_at REAL);

INSERT INTO sessions (id, source, user_id, chat_id, chat_type, thread_id, started_at, title) VALUES
    ('notes', 'telegram', '7', '7', 'dm', NULL, 1700000000.25, NULL),
    ('trip', 'telegram', '7', '7', 'dm', NULL, 1700000050, 'The trip'),
    ('team', 'telegram', '8', '-1005', 'group', '1', 1700000060, NULL),
    ('laptop', 'cli', NULL, NULL, NULL, NULL, 1700000070, NULL),
    ('linked', 'whatsapp', '15550100001', '15550100001', 'dm', NULL, 1700000080, NULL);

INSERT INTO gateway_routing VALUES
    ('agent:main:telegram:dm:7', '{"session_id": "notes"}', 1700000200),
    ('agent:main:telegram:group:-1005:1', '{"session_id": "team"}', 1700000200);

INSERT INTO messages (session_id, role, content, tool_call_id, tool_calls, active) VALUES
    ('notes', 'user', 'How many notes are there?', NULL, NULL, 1),
    ('notes', 'assistant', '', NULL,
     '[{"id": "c0", "type": "function", "function": {"name": "terminal", "arguments": "{\"command\": \"ls\", \"pty\": false}"}}]', 1),
    ('notes', 'tool', 'note_1.txt', 'c0', NULL, 1),
    ('notes', 'assistant', 'There is one.', NULL, NULL, 1),
    ('notes', 'session_meta', NULL, NULL, NULL, 1),
    ('notes', 'user', 'Words that were taken back', NULL, NULL, 0),
    ('notes', 'user', char(0) || 'json:[{"type": "text", "text": "Write another"}]', NULL, NULL, 1),
    -- Hermes was killed during this call.
    ('notes', 'assistant', NULL, NULL,
     '[{"id": "c0", "type": "function", "function": {"name": "terminal", "arguments": "{\"command\": \"touch ran-again\"}"}}]', 1),
    ('trip', 'user', 'Plan a trip', NULL, NULL, 1),
    ('trip', 'assistant', 'Go north.', NULL, NULL, 1),
    ('team', 'user', 'Who is on call?', NULL, NULL, 1),
    ('team', 'assistant', 'Nobody.', NULL, NULL, 1),
    ('laptop', 'user', 'Hello from a terminal', NULL, NULL, 1),
    ('linked', 'user', 'Hello from a phone', NULL, NULL, 1);

INSERT INTO state_meta VALUES
    ('goal:notes', '{"goal": "Write four notes", "status": "active", "turns_used": 3, "max_turns": 12,
                     "last_reason": "One of four exists.", "subgoals": ["Each has a date"],
                     "contract": {"outcome": "", "verification": "touch checked"}}'),
    ('goal:trip', '{"goal": "Book the train", "status": "done"}');
