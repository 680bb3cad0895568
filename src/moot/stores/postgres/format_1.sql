-- Names are stored with Python's escapes, and everything else as bytes of UTF-8, so that any text fits any database.

CREATE TABLE moot.format (version integer PRIMARY KEY);
INSERT INTO moot.format VALUES (1);

CREATE TABLE moot.chats (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text COLLATE "C" NOT NULL UNIQUE,
    nonce bigint NOT NULL,  -- tells a statement that was sent again from a rival's
    team text COLLATE "C" NOT NULL,
    listed boolean NOT NULL,  -- it is not a nested team's
    served boolean NOT NULL,  -- it has an origin
    words bytea NOT NULL,  -- what a search looks in
    status text COLLATE "C" NOT NULL,
    updated double precision NOT NULL,
    due double precision,
    summary bytea NOT NULL,
    length integer NOT NULL,
    last_mail bigint NOT NULL,
    holder bigint,  -- the process with the claim; 0 for one that gave it up as if it had died
    epoch bigint  -- the claim
);
CREATE INDEX ON moot.chats (updated) WHERE listed;
CREATE INDEX ON moot.chats (team, updated) WHERE listed;
CREATE INDEX ON moot.chats (status, updated) WHERE listed;
CREATE INDEX ON moot.chats (due) WHERE due IS NOT NULL AND holder IS NULL;
CREATE INDEX ON moot.chats (holder) WHERE served AND holder IS NOT NULL;

CREATE TABLE moot.events (chat bigint, seq integer, event bytea NOT NULL, PRIMARY KEY (chat, seq));
CREATE TABLE moot.inbox (chat bigint, number bigint, input bytea NOT NULL, PRIMARY KEY (chat, number));
CREATE TABLE moot.keys (chat bigint NOT NULL, key bytea NOT NULL);
CREATE UNIQUE INDEX ON moot.keys (chat, sha256(key));

CREATE TABLE moot.lessons (
    team text COLLATE "C",
    number bigint GENERATED ALWAYS AS IDENTITY,
    chat text COLLATE "C" NOT NULL,
    nonce bigint NOT NULL,
    lesson bytea NOT NULL,
    PRIMARY KEY (team, number)
);
CREATE INDEX ON moot.lessons (chat);

-- A holder shows that it lives by a lock, which ends with its connection. A restart ends every lock, so those who
-- arrived before it have a moment to come back, counted from when the first does.
CREATE TABLE moot.holders (id bigint PRIMARY KEY, arrived timestamptz NOT NULL, awaited_until timestamptz);

-- When Postgres recovers from the crash of one of its own processes, only its statistics start afresh.
CREATE VIEW moot.restart AS SELECT greatest(pg_postmaster_start_time(), stats_reset) AS at FROM pg_stat_bgwriter;

CREATE VIEW moot.living AS
    SELECT classid::bigint << 32 | objid::bigint AS holder FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
    UNION ALL
    SELECT id FROM moot.holders, moot.restart
    WHERE arrived < at AND now() < least(awaited_until, at + interval '5 minutes');

CREATE FUNCTION moot.arrive(_holder bigint, _grace double precision) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_lock_shared(_holder);
    LOCK moot.holders IN EXCLUSIVE MODE;
    DELETE FROM moot.holders WHERE id = _holder OR id NOT IN (SELECT holder FROM moot.living);
    INSERT INTO moot.holders VALUES (_holder, clock_timestamp());
    UPDATE moot.holders SET awaited_until = now() + _grace * interval '1 second'
    FROM moot.restart WHERE arrived < at AND awaited_until IS NULL;
END $$;

CREATE FUNCTION moot.lives(_holder bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN _holder IS NOT NULL AND EXISTS (SELECT FROM moot.living WHERE holder = _holder);
END $$;

-- Each write below is one call, so a client that freezes holds no lock, and each may safely be sent twice.
-- Those that answer true or false answer null for a chat that does not exist.

CREATE FUNCTION moot.create_chat(
    _id text, _nonce bigint, _team text, _listed boolean, _served boolean, _words bytea,
    _status text, _updated double precision, _due double precision, _summary bytea,
    _events bytea[], _mail bytea[], _keys bytea[]
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE _chat bigint;
BEGIN
    INSERT INTO moot.chats (id, nonce, team, listed, served, words, status, updated, due, summary, length, last_mail)
    VALUES (
        _id, _nonce, _team, _listed, _served, _words, _status, _updated, _due, _summary,
        cardinality(_events), cardinality(_mail)
    ) ON CONFLICT (id) DO NOTHING RETURNING number INTO _chat;
    IF NOT FOUND THEN
        RETURN EXISTS (SELECT FROM moot.chats WHERE id = _id AND nonce = _nonce);
    END IF;
    INSERT INTO moot.events SELECT _chat, n - 1, event FROM unnest(_events) WITH ORDINALITY AS given (event, n);
    INSERT INTO moot.inbox SELECT _chat, n, input FROM unnest(_mail) WITH ORDINALITY AS given (input, n);
    INSERT INTO moot.keys SELECT _chat, unnest(_keys);
    RETURN true;
END $$;

CREATE FUNCTION moot.claim(
    _id text, _holder bigint, _epoch bigint, _take_over boolean, OUT granted boolean, OUT log_length integer
) LANGUAGE plpgsql AS $$
DECLARE _chat moot.chats;
BEGIN
    SELECT * INTO _chat FROM moot.chats WHERE id = _id FOR UPDATE;
    IF FOUND THEN
        granted := _take_over OR _chat.epoch IS NOT DISTINCT FROM _epoch OR NOT moot.lives(_chat.holder);
        log_length := _chat.length;
        UPDATE moot.chats SET holder = _holder, epoch = _epoch WHERE number = _chat.number AND granted;
    END IF;
END $$;

-- The log may hold the first of these events already, from a call whose answer was lost.
CREATE FUNCTION moot.append(
    _id text, _epoch bigint, _at integer, _events bytea[], _taken bigint[],
    _status text, _updated double precision, _due double precision, _summary bytea
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE _chat bigint;
BEGIN
    UPDATE moot.chats
    SET length = _at + cardinality(_events), status = _status, updated = _updated, due = _due, summary = _summary
    WHERE id = _id AND epoch = _epoch AND length BETWEEN _at AND _at + cardinality(_events)
    RETURNING number INTO _chat;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    INSERT INTO moot.events SELECT _chat, _at + n - 1, event FROM unnest(_events) WITH ORDINALITY AS given (event, n)
    ON CONFLICT DO NOTHING;
    IF cardinality(_taken) > 0 THEN
        DELETE FROM moot.inbox WHERE chat = _chat AND number = ANY (_taken);
    END IF;
    RETURN true;
END $$;

CREATE FUNCTION moot.release(_id text, _epoch bigint, _unless_mail_after bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE _chat bigint;
BEGIN
    SELECT number INTO _chat FROM moot.chats WHERE id = _id AND epoch = _epoch FOR UPDATE;
    IF EXISTS (SELECT FROM moot.inbox WHERE chat = _chat AND number > _unless_mail_after) THEN
        RETURN false;
    END IF;
    UPDATE moot.chats SET holder = NULL, epoch = NULL WHERE number = _chat;
    RETURN true;
END $$;

-- Mail is numbered under the chat's row lock, and lessons under a lock for the team, so both commit in order.
CREATE FUNCTION moot.post(_id text, _input bytea, _key bytea) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE _chat moot.chats;
BEGIN
    UPDATE moot.chats SET last_mail = last_mail + 1 WHERE id = _id RETURNING * INTO _chat;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    INSERT INTO moot.keys VALUES (_chat.number, _key) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        INSERT INTO moot.inbox VALUES (_chat.number, _chat.last_mail, _input);
        PERFORM pg_notify('moot_' || _chat.holder, 'mail ' || _chat.epoch) WHERE _chat.epoch IS NOT NULL;
    END IF;
    RETURN true;
END $$;

CREATE FUNCTION moot.add_lesson(_team text, _chat text, _nonce bigint, _lesson bytea, _keep bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('moot.lessons'), hashtext(_team));
    INSERT INTO moot.lessons (team, chat, nonce, lesson) SELECT _team, _chat, _nonce, _lesson
    WHERE NOT EXISTS (SELECT FROM moot.lessons WHERE chat = _chat AND nonce = _nonce);
    DELETE FROM moot.lessons WHERE team = _team
    AND number <= (SELECT number FROM moot.lessons WHERE team = _team ORDER BY number DESC OFFSET _keep LIMIT 1);
END $$;

-- A chat with those nested in it, whose ids go on with ~, the last character before chr(127).
CREATE FUNCTION moot.within(_id text, _outer text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT _id = _outer OR (_id >= _outer || '~' AND _id < _outer || chr(127))
$$;

CREATE FUNCTION moot.delete_chat(_id text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE _holder bigint; _doomed bigint[];
BEGIN
    SELECT holder INTO _holder FROM moot.chats WHERE id = _id FOR UPDATE;
    IF NOT FOUND THEN
        RETURN NULL;
    ELSIF moot.lives(_holder) THEN
        RETURN false;
    END IF;
    WITH gone AS (DELETE FROM moot.chats WHERE moot.within(id, _id) RETURNING number)
    SELECT array_agg(number) INTO _doomed FROM gone;
    DELETE FROM moot.events WHERE chat = ANY (_doomed);
    DELETE FROM moot.inbox WHERE chat = ANY (_doomed);
    DELETE FROM moot.keys WHERE chat = ANY (_doomed);
    DELETE FROM moot.lessons WHERE moot.within(chat, _id);
    RETURN true;
END $$;
