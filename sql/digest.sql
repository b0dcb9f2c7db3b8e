-- What the digest reads. temp.change has one row for each fact that changed, however often; it holds no text.

-- name: tables
DROP TABLE IF EXISTS temp.change;
CREATE TEMP TABLE change (kind TEXT, rank INTEGER, id, seq INTEGER, overwritten INTEGER, bits INTEGER, found INTEGER)

-- name: changes
-- seq is the log row that the digest tells of; overwritten is the first at which the fact's text was lost.
-- The kinds are those of src/jobs/digest/kinds.ts.
INSERT INTO temp.change
SELECT CASE
    WHEN m.id IS NULL AND deleted THEN iif(pruned = deleted, 'pruned', 'removed')
    WHEN EXISTS (SELECT 1 FROM memtend_hold AS h WHERE h.id = c.id AND reason = 'check') THEN 'drifted'
    WHEN {held m} AND {state m} = 'held' THEN 'held'
    WHEN returned = inserted THEN 'returned'
    WHEN (inserted OR bits & 6) AND memtend_distance(m.source) > 0 THEN 'outside'
    WHEN inserted AND overwritten IS NULL OR first_inserted < overwritten THEN 'new'
    WHEN bits & 64 AND {replaced m} AND relinked IS NOT edited THEN 'replaced'
    WHEN inserted OR edited THEN 'edited'
    WHEN released THEN 'released'
    WHEN agent_confirmed THEN 'vouched'
    ELSE 'confirmed' END,
  CASE WHEN m.id IS NULL THEN by_agent
    WHEN EXISTS (SELECT 1 FROM memtend_hold AS h WHERE h.id = c.id) THEN 4
    WHEN {untrusted m.source} THEN 3
    ELSE memtend_distance(m.source) END,
  c.id,
  CASE WHEN m.id IS NULL AND deleted THEN deleted
    ELSE coalesce(nullif(max(coalesce(inserted, 0), coalesce(edited, 0)), 0), released, agent_confirmed, last) END,
  overwritten, bits, found
FROM (
  SELECT id, max(seq) AS last,
    min(seq) FILTER (WHERE event IN ('insert', 'found')) AS first_inserted,
    max(seq) FILTER (WHERE event IN ('insert', 'found')) AS inserted,
    max(seq) FILTER (WHERE event = 'insert' AND action IN ('undo', 'clock')) AS returned,
    max(seq) FILTER (WHERE event = 'delete') AS deleted,
    max(seq) FILTER (WHERE event = 'delete' AND action = 'prune') AS pruned,
    max(seq) FILTER (WHERE event = 'update' AND changed & ~16) AS edited,
    max(seq) FILTER (WHERE changed = 64 AND action IN ('prune', 'extra_sql', 'forget', 'undo')) AS relinked,
    max(seq) FILTER (WHERE event IN ('approve', 'release', 'hold')) AS released,
    max(seq) FILTER (WHERE changed = 16 AND actor GLOB 'agent:*') AS agent_confirmed,
    min(seq) FILTER (WHERE event = 'delete' OR event = 'update' AND changed & 7) AS overwritten,
    max(event = 'found') AS found,
    max(actor IS NULL OR actor GLOB 'agent:*') AS by_agent,
    memtend_bits(changed) FILTER (WHERE event = 'update') AS bits
  FROM memtend_log
  WHERE seq > :after AND seq <= :head AND action IS NOT 'erase' AND NOT (changed IS 16 AND action IS 'check')
  GROUP BY id
) AS c
-- Only these columns, since an extra one of the user's may have any of the names above.
LEFT JOIN (SELECT id, source, expires_at, superseded_by FROM memory) AS m ON m.id IS c.id

-- name: totals
SELECT min(at) AS since, count(DISTINCT id) FILTER (WHERE changed IS 16 AND action IS 'check') AS checked
FROM memtend_log WHERE seq > :after AND seq <= :head

-- name: listed
SELECT c.id, c.seq, overwritten, coalesce(bits, 0) AS bits, found, l.at, l.actor, l.action, l.event, l.other
FROM (SELECT * FROM temp.change WHERE kind = :kind ORDER BY rank DESC, seq DESC LIMIT :limit OFFSET :offset) AS c
JOIN memtend_log AS l USING (seq)
ORDER BY rank DESC, c.seq DESC

-- name: fact
SELECT m.subject, m.fact, m.source, m.expires_at, datetime({expiry m.expires_at}) AS expiry, {state m} AS state,
  {unapproved m} AS unapproved, {untrusted m.source} AS untrusted,
  (SELECT group_concat(reason) FROM memtend_hold AS h WHERE h.id = +m.id) AS holds,
  (SELECT evidence FROM memtend_review AS r WHERE r.id = +m.id) AS evidence,
  CAST(m.superseded_by AS TEXT) AS next_id, (SELECT fact FROM memory WHERE id = m.superseded_by) AS next_fact,
  CAST(before.id AS TEXT) AS previous_id, before.fact AS previous_fact
FROM memory AS m LEFT JOIN memory AS before ON before.superseded_by = m.id
WHERE m.id IS ? LIMIT 1

-- name: trashed
SELECT id, subject, fact, source, reason FROM memtend_trash WHERE id IN (SELECT value FROM json_each(?)) ORDER BY seq

-- name: expiring
-- A date that begins with its year and sorts well after the horizon is passed over in the index, unread.
WITH soon AS MATERIALIZED (
  SELECT id, {expiry m.expires_at} AS at FROM memory AS m
  WHERE expires_at IS NOT NULL AND NOT (expires_at > date('now', '+9 days') AND expires_at GLOB '2???-*')
    AND {expiry m.expires_at} BETWEEN julianday('now') AND julianday('now', '+7 days') AND {live m})
SELECT CAST(m.id AS TEXT) AS id, subject, fact, source, datetime(first.at) AS expiry, (SELECT count(*) FROM soon) AS total
FROM (SELECT * FROM soon ORDER BY at LIMIT ?) AS first CROSS JOIN memory AS m ON m.id = first.id ORDER BY first.at
