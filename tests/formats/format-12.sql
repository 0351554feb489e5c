BEGIN;
CREATE TABLE state (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO state VALUES ('confidence:gemma3:4b', '[-0.1, -0.1, -0.1, -0.1, -0.1, -0.1, -0.1, -0.1, -0.1, -0.1]');
INSERT INTO state VALUES ('database_id', '"4e4e71987a1c4beead27aab1c585a21d"');
INSERT INTO state VALUES ('invitation', '"Q-yXQ4JJv8EVAGjdtDmsryYG"');
INSERT INTO state VALUES ('owner_hands_over', 'false');
INSERT INTO state VALUES ('owner_scope_holder', '1');
INSERT INTO state VALUES ('paired_owner', '1');
INSERT INTO state VALUES ('server:main', '{"speeds": {"gemma3:4b": {"load_seconds": 0.002575416880388294, "read_per_second": null, "write_per_second": null}, "qwen3.5:9b": {"load_seconds": 0.006151625596976374, "read_per_second": null, "write_per_second": null}}, "answer_tokens": 28.21536162461625, "swaps": [true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, false, true], "cache_hits": [], "displaced": 0}');
INSERT INTO state VALUES ('token_scale:gemma3:4b', '{"ascii": 0.9828763144852241, "other": 0.9729293346859081, "steady_ascii": 1.0153814034093942, "steady_other": 1.0}');
INSERT INTO state VALUES ('token_scale:qwen3.5:9b', '{"ascii": 1.0267851804611674, "other": 1.0, "steady_ascii": 1.0986601430934493, "steady_other": 1.0}');
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    payload TEXT NOT NULL UNIQUE,
    attempts INTEGER NOT NULL DEFAULT 1,
    -- How far its answer got, so that a restart carries on from there.
    preview_id INTEGER,
    turn_id INTEGER,
    parts_sent INTEGER NOT NULL DEFAULT 0
, done_so_far TEXT CHECK (done_so_far IN ('changes', 'question')), mark TEXT, received_at TEXT, question TEXT);
INSERT INTO inbox VALUES (1, '{"update_id": 1, "message": {"message_id": 1, "date": 1777887000, "from": {"id": 7, "is_bot": false, "first_name": "Oleg"}, "text": "What is the capital of France?", "chat": {"id": 7, "type": "private"}}}', 1, NULL, NULL, 0, NULL, '1:65323', '2027-01-01T08:30:06.302+00:00', NULL);
INSERT INTO inbox VALUES (2, '{"update_id": 2, "message": {"message_id": 2, "date": 1777887000, "from": {"id": 7, "is_bot": false, "first_name": "Oleg"}, "text": "What is the capital of France?", "chat": {"id": 7, "type": "private"}}}', 1, 77, 8, 1, NULL, '2:58650', '2027-01-01T08:30:06.302+00:00', NULL);
INSERT INTO inbox VALUES (4, '{"update_id": 4, "message": {"message_id": 4, "date": 1777887000, "from": {"id": 7, "is_bot": false, "first_name": "Oleg"}, "text": "What is the capital of France?", "chat": {"id": 7, "type": "private"}}}', 1, NULL, NULL, 0, 'question', '4:55097', '2027-01-01T08:30:06.302+00:00', NULL);
INSERT INTO inbox VALUES (5, '{"update_id": 5, "message": {"message_id": 5, "date": 1777887000, "from": {"id": 7, "is_bot": false, "first_name": "Oleg"}, "text": "What is the capital of France?", "chat": {"id": 7, "type": "private"}}}', 1, NULL, NULL, 0, 'changes', '5:57046', '2027-01-01T08:30:06.302+00:00', NULL);
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    scope TEXT NOT NULL,
    pinned_role TEXT,
    created_at TEXT NOT NULL,
    last_active_at TEXT NOT NULL,
    closed_at TEXT
);
INSERT INTO sessions VALUES (1, 'telegram:-50', 'chat:-50', 'INFRA', '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (2, 'import:chat', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00');
INSERT INTO sessions VALUES (3, 'terminal:desk', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (4, 'terminal:old', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00');
INSERT INTO sessions VALUES (5, 'terminal:old', 'owner', NULL, '2026-05-04T10:30:00.000+00:00', '2026-05-04T10:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (6, 'telegram:7', 'user:7', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (7, 'terminal:long', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (8, 'terminal:tools', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (9, 'import:ramba:moved', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00');
INSERT INTO sessions VALUES (10, 'http:moved', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (11, 'terminal:moved', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (12, 'terminal:edited', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
INSERT INTO sessions VALUES (13, 'terminal:past', 'owner', NULL, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions,
    scope TEXT NOT NULL,
    author TEXT NOT NULL CHECK (author IN ('person', 'assistant', 'summary')),
    text TEXT NOT NULL,
    created_at TEXT NOT NULL,
    -- Of an imported message: who wrote it, its name in its file, and what makes it a repeat.
    speaker TEXT NOT NULL DEFAULT '',
    ref TEXT,
    import_key BLOB,
    -- It has yet to be read for facts.
    to_examine INTEGER NOT NULL DEFAULT 0,
    -- It repeats what a fact said before it was changed.
    outdated INTEGER NOT NULL DEFAULT 0,
    -- The number of a forgotten fact that it holds; 0 if that is not known.
    forgotten_fact INTEGER
, person TEXT, source TEXT, unanswered INTEGER NOT NULL DEFAULT 0);
INSERT INTO messages VALUES (1, 2, 'owner', 'person', 'The kayak paddle is in the loft', '2026-05-04T09:30:00.000+00:00', 'Oleg', 'm1', X'24B5C14ECA06011B97C4BAE131', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO messages VALUES (3, 2, 'owner', 'person', 'My locker number is 902217', '2026-05-04T09:30:00.000+00:00', 'Oleg', 'm3', X'673C95C859403FB84EFB5E1831', 0, 0, 8, NULL, NULL, 0);
INSERT INTO messages VALUES (4, 3, 'owner', 'person', 'Где стоит принтер Brother?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (5, 3, 'owner', 'assistant', 'В прихожей.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (6, 3, 'owner', 'person', 'Do you remember what we said about the kayak paddle?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (7, 3, 'owner', 'assistant', 'It is in the loft.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (8, 3, 'owner', 'person', 'When is the boiler serviced?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (9, 3, 'owner', 'assistant', 'Every October.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (10, 4, 'owner', 'person', 'What is the capital of France?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (11, 4, 'owner', 'assistant', 'Paris.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 1, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (12, 4, 'owner', 'assistant', 'Paris, on the Seine.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (13, 5, 'owner', 'person', 'What is the capital of Peru?', '2026-05-04T10:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (14, 5, 'owner', 'assistant', 'Lima.', '2026-05-04T10:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (15, 1, 'chat:-50', 'person', 'What is in this photo?', '2026-05-04T09:30:00.000+00:00', 'Oleg', NULL, NULL, 0, 0, NULL, 'user:7', NULL, 0);
INSERT INTO messages VALUES (16, 1, 'chat:-50', 'assistant', 'A hive.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'user:7', NULL, 0);
INSERT INTO messages VALUES (17, 6, 'user:7', 'person', 'I live in Gyumri.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 1, 0, NULL, 'user:7', '40', 0);
INSERT INTO messages VALUES (18, 6, 'user:7', 'assistant', 'Lovely.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'user:7', NULL, 0);
INSERT INTO messages VALUES (19, 7, 'owner', 'person', 'What is oak?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (20, 7, 'owner', 'assistant', 'The oak is a tree.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (21, 7, 'owner', 'person', 'What is elm?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (22, 7, 'owner', 'assistant', 'The elm is a tree.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (23, 7, 'owner', 'person', 'What is ash?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (24, 7, 'owner', 'assistant', 'The ash is a tree.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (25, 7, 'owner', 'person', 'What is yew?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (26, 7, 'owner', 'assistant', 'The yew is a tree.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (27, 7, 'owner', 'person', 'What is fir?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (28, 7, 'owner', 'assistant', 'The fir is a tree.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (29, 7, 'owner', 'summary', 'Talked of oak.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, NULL, NULL, 0);
INSERT INTO messages VALUES (30, 7, 'owner', 'summary', 'Talked of elm.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, NULL, NULL, 0);
INSERT INTO messages VALUES (31, 7, 'owner', 'summary', 'Talked of trees.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, NULL, NULL, 0);
INSERT INTO messages VALUES (32, 8, 'owner', 'person', 'Calculate 1234 * 5678', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 1, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (33, 8, 'owner', 'assistant', '7006652.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (34, 9, 'owner', 'person', 'Is ZFS fine?', '2026-05-04T09:30:00.000+00:00', '', 'ramba:moved:1', X'72616D6261BD9C15FDCABC9125469E885D5E7031CB1BBFAA8431', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO messages VALUES (35, 9, 'owner', 'assistant', 'It is.', '2026-05-04T09:30:00.000+00:00', '', 'ramba:moved:2', X'72616D6261BD9C15FDCABC9125469E80A78521A2AD8D9341D731', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO messages VALUES (36, 6, 'user:7', 'person', 'What is the capital of France?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'user:7', NULL, 0);
INSERT INTO messages VALUES (37, 12, 'owner', 'person', 'Where is Lima?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (38, 13, 'owner', 'person', 'Who was my previous dentist?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (39, 13, 'owner', 'assistant', 'Dr Brandt.', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 0);
INSERT INTO messages VALUES (40, 13, 'owner', 'person', 'What is the capital of France?', '2026-05-04T09:30:00.000+00:00', '', NULL, NULL, 0, 0, NULL, 'owner', NULL, 1);
CREATE VIRTUAL TABLE message_words USING fts5 (words, tokenize = 'unicode61 remove_diacritics 0');
INSERT INTO message_words (rowid, words) VALUES (1, 'kayak paddl loft');
INSERT INTO message_words (rowid, words) VALUES (3, 'locker number 902217');
INSERT INTO message_words (rowid, words) VALUES (4, 'принтер brother');
INSERT INTO message_words (rowid, words) VALUES (5, 'прихож');
INSERT INTO message_words (rowid, words) VALUES (6, 'said kayak paddl');
INSERT INTO message_words (rowid, words) VALUES (7, 'loft');
INSERT INTO message_words (rowid, words) VALUES (8, 'boiler servic');
INSERT INTO message_words (rowid, words) VALUES (9, 'everi octob');
INSERT INTO message_words (rowid, words) VALUES (10, 'capit franc');
INSERT INTO message_words (rowid, words) VALUES (11, 'pari');
INSERT INTO message_words (rowid, words) VALUES (12, 'pari sein');
INSERT INTO message_words (rowid, words) VALUES (13, 'capit peru');
INSERT INTO message_words (rowid, words) VALUES (14, 'lima');
INSERT INTO message_words (rowid, words) VALUES (15, 'photo');
INSERT INTO message_words (rowid, words) VALUES (16, 'hive');
INSERT INTO message_words (rowid, words) VALUES (17, 'live gyumri');
INSERT INTO message_words (rowid, words) VALUES (18, 'love');
INSERT INTO message_words (rowid, words) VALUES (19, 'oak');
INSERT INTO message_words (rowid, words) VALUES (20, 'oak tree');
INSERT INTO message_words (rowid, words) VALUES (21, 'elm');
INSERT INTO message_words (rowid, words) VALUES (22, 'elm tree');
INSERT INTO message_words (rowid, words) VALUES (23, 'ash');
INSERT INTO message_words (rowid, words) VALUES (24, 'ash tree');
INSERT INTO message_words (rowid, words) VALUES (25, 'yew');
INSERT INTO message_words (rowid, words) VALUES (26, 'yew tree');
INSERT INTO message_words (rowid, words) VALUES (27, 'fir');
INSERT INTO message_words (rowid, words) VALUES (28, 'fir tree');
INSERT INTO message_words (rowid, words) VALUES (29, 'talk oak');
INSERT INTO message_words (rowid, words) VALUES (30, 'talk elm');
INSERT INTO message_words (rowid, words) VALUES (31, 'talk tree');
INSERT INTO message_words (rowid, words) VALUES (32, 'calcul 1234 5678');
INSERT INTO message_words (rowid, words) VALUES (33, '7006652');
INSERT INTO message_words (rowid, words) VALUES (34, 'zfs fine');
INSERT INTO message_words (rowid, words) VALUES (35, '');
INSERT INTO message_words (rowid, words) VALUES (36, 'capit franc');
INSERT INTO message_words (rowid, words) VALUES (37, 'lima');
INSERT INTO message_words (rowid, words) VALUES (38, 'previous dentist');
INSERT INTO message_words (rowid, words) VALUES (39, 'dr brandt');
INSERT INTO message_words (rowid, words) VALUES (40, 'capit franc');
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions,
    question_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    answer_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    person TEXT NOT NULL,
    role TEXT NOT NULL,
    trace TEXT NOT NULL,
    created_at TEXT NOT NULL,
    in_window INTEGER NOT NULL DEFAULT 1,
    -- It has left the window, and no summary covers it yet.
    to_summarise INTEGER NOT NULL DEFAULT 0,
    counted INTEGER NOT NULL DEFAULT 0
);
INSERT INTO turns VALUES (1, 3, 4, 5, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9280707440452398,"INFRA":0.04244367275004947,"SMART":0.02948558320471077},"reason":"highest_score","evidence":["brother","принтер"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":0,"prompt_tokens":271,"answer_tokens":3,"latency_ms":196,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":175,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (2, 3, 6, 7, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9999726733339191,"INFRA":0.00001909996426215933,"SMART":8.226701818792496e-6},"reason":"highest_score","evidence":["paddle","kayak","said"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":2,"prompt_tokens":390,"answer_tokens":6,"latency_ms":58,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":54,"passages":1,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":["search_facts"],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (3, 3, 8, 9, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9920817346961274,"INFRA":0.007165777007869619,"SMART":0.000752488296003156},"reason":"highest_score","evidence":["boiler"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":4,"prompt_tokens":438,"answer_tokens":3,"latency_ms":34,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":27,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[{"document_id":1,"name":"boiler.md","page":null,"heading":"Boiler","line":null}],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (4, 4, 10, 11, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9994231858863963,"INFRA":0.0001001678926329227,"SMART":0.0004766462209708019},"reason":"highest_score","evidence":["france","capital"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":0,"prompt_tokens":242,"answer_tokens":2,"latency_ms":26,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":17,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 0, 0, 1);
INSERT INTO turns VALUES (5, 4, 10, 12, 'owner', 'SMART', '{"route":{"role":"SMART","scores":{"FAST":0.9994231858863963,"INFRA":0.0001001678926329227,"SMART":0.0004766462209708019},"reason":"requested","evidence":[],"follows":false},"role":"SMART","model":"qwen3.5:9b","history_messages":0,"prompt_tokens":242,"answer_tokens":6,"latency_ms":30,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":28,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (6, 5, 13, 14, 'owner', 'SMART', '{"route":{"role":"FAST","scores":{"FAST":0.999731890706859,"INFRA":0.0002389653360976483,"SMART":0.00002914395704337421},"reason":"highest_score","evidence":["peru","capital"],"follows":false},"role":"SMART","model":"qwen3.5:9b","history_messages":0,"prompt_tokens":241,"answer_tokens":2,"latency_ms":32,"ending":"complete","escalation":{"signal":"dont_know","failure":null},"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":15,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T10:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (7, 1, 15, 16, 'user:7', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9867664089003919,"INFRA":0.013224051236668106,"SMART":9.539862939937899e-6},"reason":"highest_score","evidence":["photo"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":0,"prompt_tokens":276,"answer_tokens":3,"latency_ms":123,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":117,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":1,"citations":[{"document_id":3,"name":"router.log","page":null,"heading":"","line":1},{"document_id":3,"name":"router.log","page":null,"heading":"","line":2}],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (8, 6, 17, 18, 'user:7', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9983256381414274,"INFRA":0.0016234264295079395,"SMART":0.00005093542906467314},"reason":"highest_score","evidence":["gyumri"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":0,"prompt_tokens":141,"answer_tokens":2,"latency_ms":22,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":12,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (9, 7, 19, 20, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9379999974197015,"INFRA":0.059565006336725554,"SMART":0.00243499624357299},"reason":"highest_score","evidence":[],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":0,"prompt_tokens":236,"answer_tokens":6,"latency_ms":32,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":23,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 0, 0, 1);
INSERT INTO turns VALUES (10, 7, 21, 22, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.7961716229454509,"INFRA":0.20260524020103104,"SMART":0.0012231368535180916},"reason":"highest_score","evidence":[],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":2,"prompt_tokens":268,"answer_tokens":6,"latency_ms":24,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":20,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 0, 0, 1);
INSERT INTO turns VALUES (11, 7, 23, 24, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9298927674748312,"INFRA":0.07007859553541296,"SMART":0.00002863698975601747},"reason":"highest_score","evidence":["ash"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":4,"prompt_tokens":300,"answer_tokens":6,"latency_ms":33,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":24,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 0, 1, 1);
INSERT INTO turns VALUES (12, 7, 25, 26, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9407981685712448,"INFRA":0.05918832048865998,"SMART":0.000013510940095191652},"reason":"highest_score","evidence":["yew"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":6,"prompt_tokens":332,"answer_tokens":6,"latency_ms":29,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":20,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (13, 7, 27, 28, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.9019370570075556,"INFRA":0.09804227047682045,"SMART":0.00002067251562420522},"reason":"highest_score","evidence":["fir"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":8,"prompt_tokens":364,"answer_tokens":6,"latency_ms":24,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":21,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (14, 8, 32, 33, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.565282431721751,"INFRA":0.013042814667368435,"SMART":0.4216747536108807},"reason":"highest_score","evidence":["calculate"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":0,"prompt_tokens":303,"answer_tokens":2,"latency_ms":51,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":46,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":["calculate"],"tools":[{"name":"calculate","arguments":"{\"expression\": \"1234 * 5678\"}","outcome":"done","detail":"","milliseconds":8,"changes_things":false}],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (15, 10, 34, 35, 'owner', 'INFRA', '{"route":{"role":"INFRA","scores":{},"reason":"highest_score","evidence":[],"follows":false},"role":"INFRA","model":"qwen3:8b","history_messages":0,"prompt_tokens":0,"answer_tokens":0,"latency_ms":0,"ending":"complete","escalation":null,"verdict":"skipped","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":null,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (16, 11, 34, 35, 'owner', 'INFRA', '{"route":{"role":"INFRA","scores":{},"reason":"highest_score","evidence":[],"follows":false},"role":"INFRA","model":"qwen3:8b","history_messages":0,"prompt_tokens":0,"answer_tokens":0,"latency_ms":0,"ending":"complete","escalation":null,"verdict":"skipped","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":null,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
INSERT INTO turns VALUES (17, 13, 38, 39, 'owner', 'FAST', '{"route":{"role":"FAST","scores":{"FAST":0.99995973424934,"INFRA":0.00002359531445491247,"SMART":0.00001667043620483726},"reason":"highest_score","evidence":["dentist"],"follows":false},"role":"FAST","model":"gemma3:4b","history_messages":0,"prompt_tokens":299,"answer_tokens":3,"latency_ms":39,"ending":"complete","escalation":null,"verdict":"ok","faults":[],"destructive":[],"question_shortened":false,"system_shortened":false,"detour":null,"thinking_tokens":0,"first_text_ms":30,"passages":0,"false_promise":false,"claim_replaced":false,"reader_ms":null,"omission":null,"earlier_shortened":false,"earlier_omission":null,"images":0,"citations":[],"excerpts":[],"parts_seen":null,"computation":null,"is_uncomputed":false,"tools_offered":[],"tools":[],"lacked_tools":false,"updates":[],"web":null}', '2026-05-04T09:30:00.000+00:00', 1, 0, 1);
CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    fact TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    tags TEXT NOT NULL,
    importance REAL NOT NULL CHECK (importance BETWEEN 0 AND 1),
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    last_used_at TEXT,
    use_count INTEGER NOT NULL DEFAULT 0,
    source TEXT NOT NULL,
    confidence REAL NOT NULL,
    quote TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    -- It has been compared with the other facts since it last changed.
    consolidated INTEGER NOT NULL DEFAULT 0, author TEXT, message TEXT, topic TEXT NOT NULL DEFAULT 'thing', sorted_by TEXT NOT NULL DEFAULT 'nobody', subjects TEXT NOT NULL DEFAULT '', until TEXT, reworded_at TEXT, speaker TEXT NOT NULL DEFAULT '',
    UNIQUE (scope, fingerprint)
);
INSERT INTO facts VALUES (1, 'owner', 'Принтер Brother стоит в прихожей', 'принтер Brother стоит в прихожей
^', '["дом", "техника"]', 0.8, '2026-04-25T09:30:00.000+00:00', '2026-04-26T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', 4, 'imported', 1.0, '', 0, 0, NULL, NULL, 'thing', 'nobody', '', NULL, NULL, '');
INSERT INTO facts VALUES (2, 'owner', 'My name is Vera', 'my name is Vera', '[]', 0.5, '2027-01-01T08:30:05.058+00:00', '2027-01-01T08:30:05.058+00:00', NULL, 0, 'typed', 1.0, '', 1, 0, NULL, NULL, 'thing', 'nobody', '', NULL, NULL, '');
INSERT INTO facts VALUES (3, 'user:7', 'Keeps bees', 'keeps bees
^', '[]', 0.5, '2027-01-01T08:30:05.067+00:00', '2027-01-01T08:30:05.067+00:00', NULL, 0, 'extracted', 0.9, 'I keep bees', 0, 0, NULL, NULL, 'thing', 'nobody', '', NULL, NULL, '');
INSERT INTO facts VALUES (4, 'global', 'Rubbish is collected on Tuesdays', 'rubbish is collected on Tuesdays
^', '[]', 0.5, '2027-01-01T08:30:05.073+00:00', '2027-01-01T08:30:05.073+00:00', NULL, 0, 'typed', 1.0, '', 0, 0, NULL, NULL, 'thing', 'nobody', '', NULL, NULL, '');
INSERT INTO facts VALUES (5, 'chat:-50', 'The club meets at the boathouse', 'the club meets at the boathouse', '[]', 0.5, '2027-01-01T08:30:05.081+00:00', '2027-01-01T08:30:05.081+00:00', NULL, 0, 'typed', 1.0, '', 0, 0, NULL, NULL, 'thing', 'nobody', '', NULL, NULL, '');
INSERT INTO facts VALUES (6, 'owner', 'The dentist is Dr Castro', 'the dentist is Dr Castro', '[]', 0.5, '2027-01-01T08:30:05.089+00:00', '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', 1, 'typed', 1.0, '', 0, 0, NULL, NULL, 'people', 'guess', '', NULL, '2027-01-01T08:30:05.187+00:00', '');
INSERT INTO facts VALUES (10, 'chat:-50', 'I am in Riga until Friday', 'i am in Riga until Friday
@user:7', '[]', 0.5, '2027-01-01T08:30:06.386+00:00', '2027-01-01T08:30:06.386+00:00', NULL, 0, 'typed', 1.0, '', 0, 0, 'user:7', NULL, 'home', 'model', 'plans, weather', '2026-05-07T09:30:00.000+00:00', NULL, 'Oleg');
CREATE TABLE fact_vectors (
    fact_id INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);
INSERT INTO fact_vectors VALUES (1, 'embed', X'8524B3BE34EB01BFD5B2F3BE3495203F');
INSERT INTO fact_vectors VALUES (2, 'embed', X'1B470FBFC4C400BFAABCB13E1B470F3F');
INSERT INTO fact_vectors VALUES (3, 'embed', X'4C45983E0EAA323D339E723F1145DBBD');
INSERT INTO fact_vectors VALUES (4, 'embed', X'40B0EBBEF708823CD7BD483FAEEED43E');
INSERT INTO fact_vectors VALUES (5, 'embed', X'681F35BF8D7AA63DCA9433BFBCF8DDBC');
INSERT INTO fact_vectors VALUES (6, 'embed', X'0572EE3E7C5210BF48E5613E0C3D25BF');
INSERT INTO fact_vectors VALUES (10, 'embed', X'E22DED3EBD9119BE63C0AFBEBA9C4DBF');
CREATE TABLE turn_facts (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    fact_id INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    rank INTEGER NOT NULL,
    quoted INTEGER NOT NULL,
    PRIMARY KEY (turn_id, fact_id)
) WITHOUT ROWID;
INSERT INTO turn_facts VALUES (1, 1, 0, 1);
INSERT INTO turn_facts VALUES (17, 6, 0, 1);
CREATE TABLE usage (
    day TEXT NOT NULL,
    person TEXT NOT NULL,
    role TEXT NOT NULL,
    model TEXT NOT NULL,
    verdict TEXT NOT NULL,
    turns INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    answer_tokens INTEGER NOT NULL,
    latency_ms INTEGER NOT NULL,
    escalations INTEGER NOT NULL,
    PRIMARY KEY (day, person, role, model, verdict)
) WITHOUT ROWID;
INSERT INTO usage VALUES ('2026-05-04', 'owner', 'FAST', 'gemma3:4b', 'ok', 11, 3443, 49, 546, 0);
INSERT INTO usage VALUES ('2026-05-04', 'owner', 'SMART', 'qwen3.5:9b', 'ok', 2, 483, 8, 62, 1);
INSERT INTO usage VALUES ('2026-05-04', 'user:7', 'FAST', 'gemma3:4b', 'ok', 2, 417, 5, 145, 0);
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL,
    text TEXT NOT NULL,
    role TEXT NOT NULL,
    embedder TEXT NOT NULL,
    vector BLOB,
    UNIQUE (person, text)
);
INSERT INTO corrections VALUES (1, 'owner', 'What is the capital of France?', 'SMART', 'embed', X'F1904DBFA46DB7BE1283CC3ECFD3843E');
CREATE TABLE fact_revisions (
    scope TEXT PRIMARY KEY,
    revision INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO fact_revisions VALUES ('chat:-50', 4);
INSERT INTO fact_revisions VALUES ('global', 2);
INSERT INTO fact_revisions VALUES ('owner', 24);
INSERT INTO fact_revisions VALUES ('user:7', 2);
CREATE TABLE fact_versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    fact_id INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    scope TEXT NOT NULL,
    change TEXT NOT NULL,
    created_at TEXT NOT NULL,
    was TEXT NOT NULL
, former_id INTEGER);
INSERT INTO fact_versions VALUES (1, 6, 'owner', 'edit', '2027-01-01T08:30:05.166+00:00', '{"text":"The dentist is Dr Adler","scope":"owner","tags":[],"importance":0.5,"created_at":"2027-01-01T08:30:05.089000Z","updated_at":"2027-01-01T08:30:05.089000Z","last_used_at":null,"use_count":0,"origin":{"source":"typed","confidence":1.0,"quote":""},"pinned":false,"author":null,"message":null,"speaker":"","about":{"topic":"thing","sorted_by":"nobody","subjects":"","until":null},"reworded_at":null}', 6);
INSERT INTO fact_versions VALUES (2, 6, 'owner', 'replace', '2027-01-01T08:30:05.187+00:00', '{"text":"The dentist is Dr Brandt","scope":"owner","tags":[],"importance":0.5,"created_at":"2027-01-01T08:30:05.089000Z","updated_at":"2027-01-01T08:30:05.166000Z","last_used_at":null,"use_count":0,"origin":{"source":"typed","confidence":1.0,"quote":""},"pinned":false,"author":null,"message":null,"speaker":"","about":{"topic":"people","sorted_by":"guess","subjects":"","until":null},"reworded_at":"2027-01-01T08:30:05.166000Z"}', 6);
INSERT INTO fact_versions VALUES (3, 6, 'owner', 'merge', '2026-05-04T09:30:00.000+00:00', '{"text":"Dr Castro does my teeth","scope":"owner","tags":[],"importance":0.5,"created_at":"2027-01-01T08:30:05.197000Z","updated_at":"2027-01-01T08:30:05.197000Z","last_used_at":null,"use_count":0,"origin":{"source":"typed","confidence":1.0,"quote":""},"pinned":false,"author":null,"message":null,"speaker":"","about":{"topic":"thing","sorted_by":"nobody","subjects":"","until":null},"reworded_at":null}', 7);
CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    new TEXT NOT NULL,
    change TEXT,
    target_id INTEGER REFERENCES facts ON DELETE CASCADE,
    saved_id INTEGER REFERENCES facts ON DELETE CASCADE
);
INSERT INTO proposals VALUES (1, 'owner', '{"text":"Drinks no coffee","scope":"owner","tags":[],"importance":0.5,"created_at":null,"updated_at":null,"last_used_at":null,"use_count":0,"origin":{"source":"extracted","confidence":0.6,"quote":"No coffee"},"pinned":false,"author":null,"message":null,"speaker":"","about":{"topic":"thing","sorted_by":"nobody","subjects":"","until":null},"reworded_at":null}', NULL, NULL, NULL);
INSERT INTO proposals VALUES (2, 'owner', '{"text":"The dentist is Dr Adler","scope":"owner","tags":[],"importance":0.5,"created_at":null,"updated_at":null,"last_used_at":null,"use_count":0,"origin":{"source":"typed","confidence":1.0,"quote":""},"pinned":false,"author":null,"message":null,"speaker":"","about":{"topic":"thing","sorted_by":"nobody","subjects":"","until":null},"reworded_at":null}', 'replace', 6, NULL);
CREATE TABLE message_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE,
    -- The message's, repeated so that a search need not visit hundreds of messages to check it.
    scope TEXT NOT NULL,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);
INSERT INTO message_vectors VALUES (1, 1, 'owner', 'embed', X'C7976781');
INSERT INTO message_vectors VALUES (2, 4, 'owner', 'embed', X'B43781BA');
INSERT INTO message_vectors VALUES (3, 5, 'owner', 'embed', X'D9EC837F');
INSERT INTO message_vectors VALUES (4, 6, 'owner', 'embed', X'357F4E65');
INSERT INTO message_vectors VALUES (5, 7, 'owner', 'embed', X'D181E205');
INSERT INTO message_vectors VALUES (6, 8, 'owner', 'embed', X'7FF59A23');
INSERT INTO message_vectors VALUES (7, 9, 'owner', 'embed', X'81F73B8B');
INSERT INTO message_vectors VALUES (8, 10, 'owner', 'embed', X'81C73F29');
INSERT INTO message_vectors VALUES (9, 11, 'owner', 'embed', X'BD7EBE7F');
INSERT INTO message_vectors VALUES (10, 12, 'owner', 'embed', X'EF47447F');
INSERT INTO message_vectors VALUES (11, 13, 'owner', 'embed', X'797C8179');
INSERT INTO message_vectors VALUES (12, 14, 'owner', 'embed', X'7FB07707');
INSERT INTO message_vectors VALUES (13, 15, 'chat:-50', 'embed', X'29048102');
INSERT INTO message_vectors VALUES (14, 16, 'chat:-50', 'embed', X'817327CF');
INSERT INTO message_vectors VALUES (15, 17, 'user:7', 'embed', X'55CF7FBC');
INSERT INTO message_vectors VALUES (16, 18, 'user:7', 'embed', X'7F6A1317');
INSERT INTO message_vectors VALUES (17, 19, 'owner', 'embed', X'7FDA9B9C');
INSERT INTO message_vectors VALUES (18, 20, 'owner', 'embed', X'81A7F99D');
INSERT INTO message_vectors VALUES (19, 21, 'owner', 'embed', X'7FD17D51');
INSERT INTO message_vectors VALUES (20, 22, 'owner', 'embed', X'FB81E89A');
INSERT INTO message_vectors VALUES (21, 23, 'owner', 'embed', X'A881CA7B');
INSERT INTO message_vectors VALUES (22, 24, 'owner', 'embed', X'E8F86E7F');
INSERT INTO message_vectors VALUES (23, 25, 'owner', 'embed', X'EACB7F7A');
INSERT INTO message_vectors VALUES (24, 26, 'owner', 'embed', X'D77F46AD');
INSERT INTO message_vectors VALUES (25, 27, 'owner', 'embed', X'81B632A8');
INSERT INTO message_vectors VALUES (26, 28, 'owner', 'embed', X'CD7F07BC');
INSERT INTO message_vectors VALUES (27, 29, 'owner', 'embed', X'407FF58B');
INSERT INTO message_vectors VALUES (28, 30, 'owner', 'embed', X'1C7F4171');
INSERT INTO message_vectors VALUES (29, 31, 'owner', 'embed', X'0C627F26');
INSERT INTO message_vectors VALUES (30, 32, 'owner', 'embed', X'E8087FDC');
INSERT INTO message_vectors VALUES (31, 33, 'owner', 'embed', X'37813DE9');
INSERT INTO message_vectors VALUES (32, 34, 'owner', 'embed', X'D7DD7F8B');
INSERT INTO message_vectors VALUES (33, 35, 'owner', 'embed', X'4A8178CE');
INSERT INTO message_vectors VALUES (34, 36, 'user:7', 'embed', X'81C73F29');
INSERT INTO message_vectors VALUES (35, 37, 'owner', 'embed', X'9DA47FED');
INSERT INTO message_vectors VALUES (36, 38, 'owner', 'embed', X'64CECE81');
INSERT INTO message_vectors VALUES (37, 39, 'owner', 'embed', X'C4ED0581');
INSERT INTO message_vectors VALUES (38, 40, 'owner', 'embed', X'81C73F29');
CREATE TABLE summaries (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    session_id INTEGER NOT NULL REFERENCES sessions,
    is_meta INTEGER NOT NULL,
    is_folded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO summaries VALUES (30, 7, 0, 1);
INSERT INTO summaries VALUES (31, 7, 1, 0);
CREATE TABLE turn_passages (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    first_char INTEGER NOT NULL,
    end_char INTEGER NOT NULL,
    PRIMARY KEY (turn_id, message_id)
) WITHOUT ROWID;
INSERT INTO turn_passages VALUES (2, 1, 0, 31);
CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    query TEXT NOT NULL
);
INSERT INTO searches VALUES (1, 'owner', 'kayak');
CREATE TABLE answer_facts (
    fact_id INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (fact_id, message_id)
) WITHOUT ROWID;
INSERT INTO answer_facts VALUES (1, 5);
INSERT INTO answer_facts VALUES (6, 39);
CREATE TABLE erased_imports (import_key BLOB PRIMARY KEY) WITHOUT ROWID;
INSERT INTO erased_imports VALUES (X'259B81107D6D79ADF2057A1531');
CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    path TEXT NOT NULL,
    UNIQUE (scope, path)
);
INSERT INTO folders VALUES (1, 'owner', '/srv/notes');
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    -- The normalised words of the file's name, by which a question may call it.
    title TEXT NOT NULL,
    -- A long one takes many transactions to write or to delete. Unless it is ready, it is not kept
    -- and has no session or folder, so nothing finds it.
    state TEXT NOT NULL DEFAULT 'writing' CHECK (state IN ('writing', 'ready', 'dropped')),
    kept INTEGER NOT NULL DEFAULT 0,
    session_id INTEGER REFERENCES sessions ON DELETE SET NULL,
    folder_id INTEGER REFERENCES folders ON DELETE CASCADE,
    -- Of a folder's file: its time and size when it was read.
    signature TEXT NOT NULL DEFAULT '',
    -- Of a file that was added from the command line.
    path TEXT NOT NULL DEFAULT '',
    digest TEXT NOT NULL,
    is_log INTEGER NOT NULL,
    pages INTEGER,
    lines INTEGER NOT NULL,
    chars INTEGER NOT NULL,
    passage_count INTEGER NOT NULL,
    -- While it is being written, the time of the last write.
    added_at TEXT NOT NULL
, author TEXT, unit TEXT CHECK (unit IN ('rows', 'pages', 'lines')), unit_count INTEGER);
INSERT INTO documents VALUES (1, 'owner', 'boiler.md', 'boiler', 'ready', 1, NULL, NULL, '', '/srv/boiler.md', 'afde31829752355aaefe80bfc4c6ff66f639b61743d5e56ddb96f522b2d58b1e', 0, NULL, 3, 47, 1, '2027-01-01T08:30:05.220+00:00', NULL, 'lines', 3);
INSERT INTO documents VALUES (2, 'owner', 'notes/wifi.txt', 'wifi', 'ready', 1, NULL, 1, '1:1', '', '8fd18e1af68886a80eda3779654b7c6fa5b6b6ee3c8ddb232fc97c8cb59ee328', 0, NULL, 1, 30, 1, '2027-01-01T08:30:05.224+00:00', NULL, 'lines', 1);
INSERT INTO documents VALUES (3, 'chat:-50', 'router.log', 'router', 'ready', 0, 1, NULL, '', '', 'e552d8e22c255f0bb68674bbf38bfe80bd899d82604bf81c3e41b65e0d43e6ef', 1, NULL, 6, 244, 2, '2026-05-04T09:30:00.000+00:00', NULL, 'lines', 6);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    position INTEGER NOT NULL,
    page INTEGER,
    heading TEXT NOT NULL,
    line INTEGER,
    -- Above 0 for the first of each kind of error in a log; higher is graver.
    alarm INTEGER NOT NULL,
    text TEXT NOT NULL, forgotten_fact INTEGER, first_unit INTEGER NOT NULL DEFAULT 1, last_unit INTEGER NOT NULL DEFAULT 0, starts_inside INTEGER NOT NULL DEFAULT 0, ends_inside INTEGER NOT NULL DEFAULT 0, header TEXT NOT NULL DEFAULT '',
    UNIQUE (document_id, position)
);
INSERT INTO passages VALUES (1, 1, 0, NULL, 'Boiler', 1, 0, '# Boiler

The boiler is serviced every October.', NULL, 1, 3, 0, 0, '');
INSERT INTO passages VALUES (2, 2, 0, NULL, '', 1, 0, 'Гостевая сеть называется Ёлка.', NULL, 1, 1, 0, 0, '');
INSERT INTO passages VALUES (3, 3, 0, NULL, '', 1, 1, '2026-05-04 09:00:00 ERROR uplink flapped', NULL, 1, 1, 0, 0, '');
INSERT INTO passages VALUES (4, 3, 1, NULL, '', 2, 0, '2026-05-04 09:00:01 ERROR uplink flapped
2026-05-04 09:00:02 ERROR uplink flapped
2026-05-04 09:00:03 ERROR uplink flapped
2026-05-04 09:00:04 ERROR uplink flapped
2026-05-04 09:00:05 ERROR uplink flapped', NULL, 2, 6, 0, 0, '');
CREATE VIRTUAL TABLE passage_words USING fts5 (
    words, subject, tokenize = 'unicode61 remove_diacritics 0'
);
INSERT INTO passage_words (rowid, words, subject) VALUES (1, 'boiler servic everi octob boiler0 servik0 ever0 oktob0', 'boiler boiler0');
INSERT INTO passage_words (rowid, words, subject) VALUES (2, 'гостев сет называ елк', 'wifi vif0');
INSERT INTO passage_words (rowid, words, subject) VALUES (3, '2026 05 04 09:00:00 error uplink flap eror0 uplink0 flap0', 'router router0');
INSERT INTO passage_words (rowid, words, subject) VALUES (4, '2026 05 04 09:00:01 error uplink flap 09:00:02 09:00:03 09:00:04 09:00:05 eror0 uplink0 flap0', 'router router0');
CREATE TABLE passage_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    passage_id INTEGER NOT NULL UNIQUE REFERENCES passages ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);
INSERT INTO passage_vectors VALUES (1, 2, 'embed', X'81FCFE18');
INSERT INTO passage_vectors VALUES (2, 1, 'embed', X'516D7F4A');
CREATE TABLE reminders (
    -- Never reused, so an old button cannot reach a new reminder.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    person TEXT NOT NULL,
    session_key TEXT NOT NULL,
    speaker TEXT NOT NULL,
    language TEXT NOT NULL,
    zone TEXT NOT NULL,
    text TEXT NOT NULL,
    due TEXT NOT NULL,
    repeat TEXT,
    -- The message that asked for it, so that an edit replaces it.
    source TEXT,
    -- When to send it. NULL once it has arrived: it then stays a while, to be snoozed.
    send_at TEXT,
    failures INTEGER NOT NULL DEFAULT 0,
    refused_since TEXT
, answer_source TEXT, request TEXT NOT NULL DEFAULT '', sent_at TEXT, sent_due TEXT, kind TEXT NOT NULL DEFAULT 'reminder');
INSERT INTO reminders VALUES (1, 'owner', 'owner', 'telegram:1', 'Vera', 'ru', 'Asia/Yerevan', 'полить цветы', '2026-05-04T09:30:00.000+00:00', NULL, '41', '2026-05-04T09:30:00.000+00:00', 0, NULL, NULL, '', NULL, NULL, 'reminder');
INSERT INTO reminders VALUES (2, 'owner', 'owner', 'telegram:1', 'Vera', 'ru', 'Asia/Yerevan', 'bins', '2026-05-04T09:30:00.000+00:00', '{"unit":"week","every":2,"start":"2026-05-04T09:30:00Z","clock":"08:00:00","weekdays":[0,3],"day":1}', NULL, '2026-05-04T10:30:00.000+00:00', 1, '2026-05-04T09:30:00.000+00:00', NULL, '', NULL, NULL, 'reminder');
INSERT INTO reminders VALUES (3, 'owner', 'owner', 'telegram:1', 'Vera', 'ru', 'Asia/Yerevan', 'bins', '2026-05-04T09:30:00.000+00:00', NULL, NULL, NULL, 0, NULL, NULL, '', '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', 'reminder');
INSERT INTO reminders VALUES (4, 'chat:-50', 'owner', 'telegram:-50', 'Vera', 'ru', 'Asia/Yerevan', 'a riddle', '2026-05-04T09:30:00.000+00:00', '{"unit":"week","every":2,"start":"2026-05-04T09:30:00Z","clock":"08:00:00","weekdays":[0,3],"day":1}', NULL, '2026-05-04T09:30:00.000+00:00', 0, NULL, NULL, '', NULL, NULL, 'task');
CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    session_id INTEGER NOT NULL REFERENCES sessions,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    data BLOB NOT NULL
);
INSERT INTO images VALUES (1, 1, 15, X'89504E470D0A1A0A00FF');
CREATE TABLE preferences (
    scope TEXT PRIMARY KEY,
    chosen TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO preferences VALUES ('user:7', '{"language":"ru","zone":"Asia/Yerevan","instructions":"Без смайликов","length":"short","auto_memory":"off","rag_mode":"llm"}');
CREATE TABLE members (
    chat_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL DEFAULT '',
    language TEXT NOT NULL DEFAULT 'en',
    standing TEXT CHECK (standing IN ('allowed', 'asked', 'refused')),
    -- Of a supergroup: the id that it had as a group, under which its memory stays.
    former_id INTEGER UNIQUE
, declined INTEGER NOT NULL DEFAULT 0);
INSERT INTO members VALUES (-10050, '', 'en', NULL, -50, 0);
INSERT INTO members VALUES (7, 'Oleg', 'ru', 'allowed', NULL, 0);
INSERT INTO members VALUES (8, '', 'en', 'asked', NULL, 0);
INSERT INTO members VALUES (9, '', 'en', 'refused', NULL, 0);
INSERT INTO members VALUES (11, '', 'en', 'refused', NULL, 1);
CREATE TABLE invitations (
    code_hash BLOB PRIMARY KEY,
    expires_at TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO invitations VALUES (X'7387DF0A8E34686E67C4D3DA8BE6374393079D6838BE7D12FDB5C2D1B26E64DB', '2026-05-05T09:30:00.000+00:00');
CREATE TABLE tool_calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at TEXT NOT NULL,
    person TEXT NOT NULL,
    scope TEXT NOT NULL,
    session_key TEXT NOT NULL,
    name TEXT NOT NULL,
    arguments TEXT NOT NULL,
    outcome TEXT NOT NULL,
    detail TEXT NOT NULL,
    milliseconds INTEGER NOT NULL,
    changes_things INTEGER NOT NULL,
    -- A host, command or MCP tool. The arguments of the others are as private as messages.
    reaches_outside INTEGER NOT NULL
, inbox_id INTEGER);
INSERT INTO tool_calls VALUES (1, '2027-01-01T08:30:06.106+00:00', 'owner', 'owner', 'terminal:tools', 'calculate', '{"expression": "1234 * 5678"}', 'done', '', 8, 0, 0, NULL);
INSERT INTO tool_calls VALUES (2, '2027-01-01T08:30:06.308+00:00', 'user:7', 'user:7', 'telegram:7', 'reboot', '{"host": "nas"}', 'interrupted', '', 0, 1, 1, 4);
CREATE TABLE handled_updates (
    inbox_id INTEGER PRIMARY KEY,
    mark TEXT NOT NULL
);
INSERT INTO handled_updates VALUES (3, '3:60661');
CREATE TABLE ledger (
    id TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL,
    act TEXT NOT NULL
);
INSERT INTO ledger VALUES ('b606d08288ab42698d5c940448b2863d', '2027-01-01T08:30:05.255+00:00', '{"number":8,"scope":"owner","facts":[[8,"2027-01-01T08:30:05.238+00:00"]],"copies":{"messages":[[3,"2026-05-04T09:30:00.000+00:00"]],"summaries":[],"passages":[],"proposals":[],"quoting_facts":[],"doubtful":[]},"searched_in":["owner"],"kind":"forgotten"}');
INSERT INTO ledger VALUES ('ddffa0c4fad045bba05a2241db3063d0', '2027-01-01T08:30:05.286+00:00', '{"number":9,"scope":"owner","facts":[[9,"2027-01-01T08:30:05.263+00:00"]],"copies":{"messages":[[2,"2026-05-04T09:30:00.000+00:00"]],"summaries":[],"passages":[],"proposals":[],"quoting_facts":[],"doubtful":[]},"searched_in":["owner"],"kind":"forgotten"}');
INSERT INTO ledger VALUES ('7e3cb1d424db4c17a4ea9245cca28316', '2027-01-01T08:30:05.300+00:00', '{"copies":{"messages":[[2,"2026-05-04T09:30:00.000+00:00"]],"summaries":[],"passages":[],"proposals":[],"quoting_facts":[],"doubtful":[]},"kind":"copies_erased"}');
INSERT INTO ledger VALUES ('3b632faea9f149fdbea064e52971d14b', '2027-01-01T08:30:06.284+00:00', '{"owner_id":1,"by_pairing":true,"kind":"owner_changed"}');
INSERT INTO ledger VALUES ('acfdd4f2ae134a2e96bb9fe76600fe4f', '2027-01-01T08:30:06.288+00:00', '{"chat_id":7,"standing":"allowed","declined":false,"kind":"access_changed"}');
INSERT INTO ledger VALUES ('6218270d7d854cb59c24957915f7ade1', '2027-01-01T08:30:06.292+00:00', '{"chat_id":8,"standing":"asked","declined":false,"kind":"access_changed"}');
INSERT INTO ledger VALUES ('76561e1cecd54b9ca06348d10aa225a2', '2027-01-01T08:30:06.298+00:00', '{"chat_id":9,"standing":"refused","declined":false,"kind":"access_changed"}');
INSERT INTO ledger VALUES ('e0c6d78aa3f14babbf1626f29bd56dc0', '2027-01-01T08:30:06.326+00:00', '{"chat_id":11,"standing":"refused","declined":true,"kind":"access_changed"}');
CREATE TABLE summary_sources (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    summary_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE
);
INSERT INTO summary_sources VALUES (19, 29);
INSERT INTO summary_sources VALUES (20, 29);
INSERT INTO summary_sources VALUES (21, 30);
INSERT INTO summary_sources VALUES (22, 30);
CREATE TABLE copies (
    message_id INTEGER REFERENCES messages ON DELETE SET NULL,
    question INTEGER NOT NULL,
    answer INTEGER NOT NULL
);
INSERT INTO copies VALUES (NULL, 2222409919588536, 52945753556974751);
CREATE TABLE chat_messages (
    source TEXT PRIMARY KEY,
    person TEXT NOT NULL,
    -- 16 bits of its content, which tell an edit from a reaction, and the update that gave them.
    checksum INTEGER,
    inbox_id INTEGER NOT NULL DEFAULT 0,
    -- It came with others, as a part of a paste or an album.
    is_part INTEGER NOT NULL DEFAULT 0,
    -- The fact that it asked to remember. The number outlives the fact, to show that it is gone.
    fact_id INTEGER
) WITHOUT ROWID;
INSERT INTO chat_messages VALUES ('telegram:7:41', 'user:7', NULL, 0, 0, 1);
CREATE TABLE rewordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE
);
INSERT INTO rewordings VALUES (1, 37);
CREATE TABLE list_items (
    -- Never reused, so an old button cannot reach a new item.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    list TEXT NOT NULL,
    text TEXT NOT NULL,
    author TEXT NOT NULL
);
INSERT INTO list_items VALUES (1, 'owner', 'shopping', 'flour', 'owner');
INSERT INTO list_items VALUES (2, 'owner', 'shopping', 'мёд', 'owner');
CREATE TABLE deeds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    session_key TEXT NOT NULL,
    person TEXT NOT NULL,
    -- The message that asked for it, and the update that brought that.
    source TEXT,
    inbox_id INTEGER,
    fact_id INTEGER REFERENCES facts ON DELETE CASCADE,
    created_at TEXT NOT NULL,
    is_undone INTEGER NOT NULL DEFAULT 0,
    deed TEXT NOT NULL
);
INSERT INTO deeds VALUES (1, 'owner', 'terminal:desk', 'owner', NULL, NULL, NULL, '2026-05-04T09:30:00.000+00:00', 0, '{"status":"done","problem":"","values":{},"way":"reader","language":"en","id":0,"undoes":false,"kind":"list.add","name":"shopping","items":["flour","мёд"],"skipped":[],"page":null}');
CREATE TABLE turn_versions (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    version_id INTEGER NOT NULL REFERENCES fact_versions ON DELETE CASCADE,
    PRIMARY KEY (turn_id, version_id)
) WITHOUT ROWID;
INSERT INTO turn_versions VALUES (17, 2);
CREATE TABLE watches (
    -- Never reused, so an old button cannot reach a new watch.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    person TEXT NOT NULL,
    session_key TEXT NOT NULL,
    language TEXT NOT NULL,
    spec TEXT NOT NULL,
    reported_at TEXT NOT NULL,
    is_paused INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL
);
INSERT INTO watches VALUES (1, 'owner', 'owner', 'telegram:1', 'ru', '{"check":"disk","target":"/srv","seconds":60,"limit":10,"pattern":""}', '2026-05-04T09:30:00.000+00:00', 0, '{"down_since":{"":"2026-05-04T09:30:00Z"},"seen":["0a"]}');
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    -- Empty for the chat that the settings name.
    session_key TEXT NOT NULL,
    key TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    urgency INTEGER NOT NULL,
    count INTEGER NOT NULL DEFAULT 1,
    first_at TEXT NOT NULL,
    last_at TEXT NOT NULL,
    resolved_at TEXT,
    muted_until TEXT,
    is_summary INTEGER NOT NULL DEFAULT 0,
    summary_id INTEGER REFERENCES alerts ON DELETE CASCADE,
    -- Its message is to be sent or edited for as long as these two differ.
    revision INTEGER NOT NULL DEFAULT 1,
    shown_revision INTEGER NOT NULL DEFAULT 0,
    shown_at TEXT,
    shown_in TEXT,
    message_id INTEGER,
    is_explained INTEGER NOT NULL DEFAULT 0
);
INSERT INTO alerts VALUES (1, 'owner', '', 'pool', 'tank is DEGRADED', 'sdb: too many errors', 2, 2, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL, NULL, 0, NULL, 2, 2, '2026-05-04T09:30:00.000+00:00', 'telegram:1', 78, 0);
INSERT INTO alerts VALUES (2, 'owner', '', 'other', 'tank is DEGRADED', 'sdb: too many errors', 2, 1, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL, NULL, 0, 3, 1, 1, NULL, NULL, NULL, 0);
INSERT INTO alerts VALUES (3, 'owner', '', '', '', '', 1, 1, '2026-05-04T09:30:00.000+00:00', '2026-05-04T09:30:00.000+00:00', NULL, NULL, 1, NULL, 2, 0, NULL, NULL, NULL, 0);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('facts', 10);
INSERT INTO sqlite_sequence VALUES ('fact_versions', 3);
INSERT INTO sqlite_sequence VALUES ('proposals', 2);
INSERT INTO sqlite_sequence VALUES ('documents', 3);
INSERT INTO sqlite_sequence VALUES ('passages', 4);
INSERT INTO sqlite_sequence VALUES ('folders', 1);
INSERT INTO sqlite_sequence VALUES ('sessions', 13);
INSERT INTO sqlite_sequence VALUES ('messages', 40);
INSERT INTO sqlite_sequence VALUES ('searches', 1);
INSERT INTO sqlite_sequence VALUES ('turns', 17);
INSERT INTO sqlite_sequence VALUES ('corrections', 1);
INSERT INTO sqlite_sequence VALUES ('tool_calls', 2);
INSERT INTO sqlite_sequence VALUES ('reminders', 4);
INSERT INTO sqlite_sequence VALUES ('inbox', 5);
INSERT INTO sqlite_sequence VALUES ('rewordings', 1);
INSERT INTO sqlite_sequence VALUES ('list_items', 2);
INSERT INTO sqlite_sequence VALUES ('deeds', 1);
INSERT INTO sqlite_sequence VALUES ('watches', 1);
INSERT INTO sqlite_sequence VALUES ('alerts', 3);
INSERT INTO sqlite_sequence VALUES ('message_vectors', 38);
INSERT INTO sqlite_sequence VALUES ('passage_vectors', 2);
CREATE INDEX sessions_key ON sessions (key);
CREATE UNIQUE INDEX sessions_open ON sessions (key) WHERE closed_at IS NULL;
CREATE INDEX messages_session ON messages (session_id);
CREATE UNIQUE INDEX messages_imported ON messages (import_key) WHERE import_key IS NOT NULL;
CREATE INDEX messages_to_examine ON messages (id) WHERE to_examine;
CREATE INDEX messages_forgotten ON messages (forgotten_fact) WHERE forgotten_fact IS NOT NULL;
CREATE TRIGGER messages_unindex AFTER DELETE ON messages BEGIN
    DELETE FROM message_words WHERE rowid = old.id;
END;
CREATE INDEX turns_session ON turns (session_id);
CREATE INDEX turns_window ON turns (session_id) WHERE in_window;
CREATE INDEX turns_question ON turns (question_id);
CREATE INDEX turns_answer ON turns (answer_id);
CREATE INDEX turns_to_summarise ON turns (session_id) WHERE to_summarise;
CREATE INDEX turns_uncounted ON turns (id) WHERE NOT counted;
CREATE INDEX facts_pinned ON facts (scope) WHERE pinned;
CREATE INDEX turn_facts_fact ON turn_facts (fact_id);
CREATE TRIGGER facts_added AFTER INSERT ON facts BEGIN
    INSERT INTO fact_revisions VALUES (new.scope, 1)
    ON CONFLICT DO UPDATE SET revision = revision + 1;
END;
CREATE TRIGGER facts_changed AFTER UPDATE OF fact, tags, scope ON facts BEGIN
    INSERT INTO fact_revisions VALUES (old.scope, 1), (new.scope, 1)
    ON CONFLICT DO UPDATE SET revision = revision + 1;
    DELETE FROM fact_vectors WHERE fact_id = old.id AND old.fact != new.fact;
    DELETE FROM proposals
    WHERE old.id IN (target_id, saved_id) AND (old.fact != new.fact OR old.scope != new.scope);
END;
CREATE TRIGGER facts_deleted AFTER DELETE ON facts BEGIN
    UPDATE fact_revisions SET revision = revision + 1 WHERE scope = old.scope;
END;
CREATE TRIGGER facts_embedded AFTER INSERT ON fact_vectors BEGIN
    UPDATE fact_revisions SET revision = revision + 1
    WHERE scope = (SELECT scope FROM facts WHERE id = new.fact_id);
END;
CREATE INDEX fact_versions_fact ON fact_versions (fact_id);
CREATE INDEX summaries_session ON summaries (session_id);
CREATE INDEX turn_passages_message ON turn_passages (message_id);
CREATE INDEX answer_facts_message ON answer_facts (message_id);
CREATE TRIGGER turn_facts_added AFTER INSERT ON turn_facts BEGIN
    INSERT INTO answer_facts SELECT new.fact_id, answer_id FROM turns WHERE id = new.turn_id;
END;
CREATE TRIGGER imports_erased AFTER DELETE ON messages WHEN old.import_key IS NOT NULL BEGIN
    INSERT INTO erased_imports VALUES (old.import_key);
END;
CREATE TRIGGER imports_stay_erased BEFORE INSERT ON messages
WHEN new.import_key IN erased_imports BEGIN
    SELECT RAISE(IGNORE);
END;
CREATE INDEX documents_name ON documents (scope, name);
CREATE INDEX documents_unready ON documents (state) WHERE state != 'ready';
CREATE INDEX documents_session ON documents (session_id);
CREATE INDEX documents_folder ON documents (folder_id);
CREATE TRIGGER passages_unindex AFTER DELETE ON passages BEGIN
    DELETE FROM passage_words WHERE rowid = old.id;
END;
CREATE INDEX passage_vectors_model ON passage_vectors (passage_id, model);
CREATE INDEX reminders_by_scope ON reminders (scope);
CREATE INDEX images_message ON images (message_id);
CREATE INDEX tool_calls_inbox ON tool_calls (inbox_id) WHERE inbox_id IS NOT NULL;
CREATE TRIGGER inbox_handled AFTER DELETE ON inbox WHEN old.mark IS NOT NULL BEGIN
    INSERT OR REPLACE INTO handled_updates VALUES (old.id, old.mark);
    -- Only the last batch can be unconfirmed, and a batch has 100 at most.
    DELETE FROM handled_updates WHERE inbox_id <= (SELECT max(inbox_id) FROM handled_updates) - 200;
END;
CREATE INDEX facts_message ON facts (message) WHERE message IS NOT NULL;
CREATE INDEX summary_sources_summary ON summary_sources (summary_id);
CREATE INDEX messages_summaries ON messages (session_id, created_at) WHERE author = 'summary';
CREATE INDEX documents_unmeasured ON documents (id) WHERE unit IS NULL;
CREATE INDEX copies_message ON copies (message_id);
CREATE INDEX copies_question ON copies (question, message_id);
CREATE INDEX copies_answer ON copies (answer, message_id);
CREATE TRIGGER copies_unkeyed BEFORE DELETE ON messages
WHEN old.forgotten_fact NOT NULL AND old.id IN (SELECT message_id FROM copies) BEGIN
    UPDATE messages SET import_key = NULL
    WHERE id > old.id AND import_key NOT NULL AND session_id IN (
        SELECT old.session_id
        UNION SELECT session_id FROM turns WHERE question_id = old.id OR answer_id = old.id
    );
END;
CREATE TRIGGER copies_leave_no_key BEFORE INSERT ON erased_imports
WHEN length(new.import_key) = 20 AND substr(new.import_key, 1, 4) = CAST('chat' AS BLOB) BEGIN
    SELECT RAISE(IGNORE);
END;
CREATE TRIGGER messages_reworded AFTER UPDATE OF text ON messages BEGIN
    DELETE FROM rewordings WHERE message_id = new.id;
    INSERT INTO rewordings (message_id) VALUES (new.id);
END;
CREATE INDEX list_items_scope ON list_items (scope);
CREATE INDEX deeds_session ON deeds (session_key);
CREATE INDEX deeds_fact ON deeds (fact_id) WHERE fact_id IS NOT NULL;
CREATE INDEX facts_personal ON facts (scope) WHERE topic != 'thing';
CREATE INDEX facts_to_sort ON facts (sorted_by, topic = 'thing', id DESC)
WHERE sorted_by IN ('nobody', 'guess');
CREATE INDEX facts_to_compare ON facts (id) WHERE NOT consolidated;
CREATE TRIGGER facts_sorted AFTER UPDATE OF topic, subjects ON facts
WHEN (old.topic = 'thing') != (new.topic = 'thing') OR old.subjects != new.subjects BEGIN
    UPDATE fact_revisions SET revision = revision + 1 WHERE scope = new.scope;
    DELETE FROM fact_vectors WHERE fact_id = new.id AND old.subjects != new.subjects;
END;
CREATE INDEX turn_versions_version ON turn_versions (version_id);
CREATE INDEX messages_unanswered ON messages (session_id) WHERE unanswered;
CREATE INDEX alerts_key ON alerts (key);
CREATE INDEX alerts_due ON alerts (id) WHERE revision != shown_revision;
CREATE INDEX alerts_shown ON alerts (shown_at) WHERE shown_at NOT NULL;
CREATE INDEX alerts_summary ON alerts (summary_id) WHERE summary_id NOT NULL;
PRAGMA user_version = 12;
COMMIT;
