-- What memtend runs in PostgreSQL. The rules are not here: they run in the mirror, which publishes its verdicts.

-- name: table
CREATE TABLE memory (
  id text PRIMARY KEY,
  subject text NOT NULL,
  fact text NOT NULL,
  source text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  confirmed_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz,
  superseded_by text REFERENCES memory (id) ON DELETE CASCADE
);
CREATE INDEX memory_superseded ON memory (superseded_by) WHERE superseded_by IS NOT NULL;

-- name: verdicts
-- There is no foreign key, so no writer ever waits for these tables.
CREATE TABLE IF NOT EXISTS memtend_verdict (id text PRIMARY KEY, held boolean NOT NULL, despite text);
CREATE TABLE IF NOT EXISTS memtend_published (stamp text NOT NULL);

-- name: view
CREATE VIEW live_memory AS
SELECT m.id, m.subject, m.fact, m.source, m.confirmed_at, m.expires_at
FROM memory AS m LEFT JOIN memtend_verdict AS v ON v.id = m.id::text
WHERE (m.expires_at IS NULL OR m.expires_at > statement_timestamp())
  AND (m.superseded_by IS NULL OR m.superseded_by::text = v.despite)
  AND v.held IS NOT TRUE

-- name: objects
SELECT (SELECT relkind FROM pg_class WHERE oid = to_regclass('memory')) AS kind,
  to_regclass('live_memory') IS NOT NULL AS view,
  to_regclass('memtend_verdict') IS NOT NULL AND to_regclass('memtend_published') IS NOT NULL AS verdicts,
  EXISTS (
    SELECT FROM pg_rewrite AS r JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
    WHERE r.ev_class = to_regclass('live_memory') AND d.refobjid = to_regclass('memtend_verdict')) AS heeded

-- name: columns
-- The type is without its length, since a cast to varchar(n) would cut a value short in silence.
SELECT attname AS name, format_type(atttypid, -1) AS type, attnotnull AS required, attidentity = 'a' AS identity,
  EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisunique AND indnkeyatts = 1 AND indkey[0] = attnum
    AND indpred IS NULL) AS unique
FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
ORDER BY attnum

-- name: origin
-- Transaction ids can be compared only while this stays the same: the server's run, the table's file and its columns.
-- The week makes every row be compared now and then, whatever else a crash may have done to the ids.
SELECT md5(concat_ws(' ', pg_postmaster_start_time(), current_database(), pg_relation_filenode($1::regclass),
    date_trunc('week', now()),
    (SELECT array_agg((attname, atttypid) ORDER BY attnum) FROM pg_attribute WHERE attrelid = $1::regclass))) AS origin,
  txid_snapshot_xmin(txid_current_snapshot()) AS oldest

-- name: publish
WITH given AS (SELECT * FROM unnest($1::text[], $2::boolean[], $3::text[]) AS given (id, held, despite)),
  lifted AS (DELETE FROM memtend_verdict AS v WHERE NOT EXISTS (SELECT FROM given WHERE given.id = v.id)),
  unstamped AS (DELETE FROM memtend_published),
  stamped AS (INSERT INTO memtend_published VALUES ($4))
INSERT INTO memtend_verdict SELECT * FROM given EXCEPT SELECT * FROM memtend_verdict
ON CONFLICT (id) DO UPDATE SET held = excluded.held, despite = excluded.despite

-- name: still_seen
-- Whether anything could still ask for the rows that transaction $1 deleted. VACUUM keeps them until then.
SELECT txid_snapshot_xmin(txid_current_snapshot()) <= $1::bigint OR EXISTS (
  SELECT FROM (
    SELECT backend_xmin FROM pg_stat_activity
    WHERE (datname = current_database() OR datname IS NULL) AND backend_type IS DISTINCT FROM 'autovacuum worker'
    UNION ALL SELECT xmin FROM pg_replication_slots) AS held (xid)
  WHERE age(xid) >= age(($1::bigint % 4294967296)::text::xid)) AS seen
