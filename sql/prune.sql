-- What prune removes. The plan is made without a lock, into temp.leaving (see trash.sql); the words in braces are
-- the rules of rules.sql, KEY is the table's rowid or id, and :history is a number of days.
-- It reads only rows that have an expiry or a successor, through their indexes.

-- name: links
-- History is aged from the replacement. For one made before adoption, that is its successor's creation.
CREATE TEMP TABLE link AS
SELECT m.KEY AS key, m.id, m.superseded_by AS successor, s.KEY AS found, s.superseded_by AS onward,
  -- Most successors are trusted, which settles it without a second look-up.
  NOT {untrusted s.source} OR {replaced m} AS replaced,
  coalesce(julianday(f.replaced_at), {instant s.created_at}, julianday(:adopted_at)) <= julianday('now') - :history AS old,
  {expired m} AS expired
FROM memory AS m LEFT JOIN memory AS s ON s.id = m.superseded_by LEFT JOIN memtend_fact AS f ON f.id = +m.id
WHERE m.KEY IN (SELECT KEY FROM memory WHERE superseded_by IS NOT NULL)

-- name: depths
-- How far each link is from its chain's current fact, where that is more than one step. A link that never gets there
-- is in a cycle or dangles; prune leaves it for `doctor`, since it may be the only copy of a true fact.
CREATE INDEX temp.link_deep ON link (successor) WHERE onward IS NOT NULL;
CREATE TEMP TABLE deep (key PRIMARY KEY, depth) WITHOUT ROWID;
INSERT INTO temp.deep
WITH RECURSIVE chain(key, id, depth) AS (
  SELECT l.key, l.id, 2 FROM temp.link AS l CROSS JOIN memory AS head ON head.id = l.onward
  WHERE l.onward IS NOT NULL AND head.superseded_by IS NULL
  UNION ALL
  SELECT l.key, l.id, depth + 1 FROM chain CROSS JOIN temp.link AS l ON l.successor = chain.id AND l.onward IS NOT NULL)
SELECT key, depth FROM chain;

-- name: due
CREATE TEMP TABLE due AS
SELECT *, key IN (SELECT found FROM temp.link WHERE found IS NOT NULL) AS has_predecessor FROM (
  SELECT KEY AS key, id, 'expired' AS reason, 0 AS depth FROM memory
  WHERE +superseded_by IS NULL AND KEY IN (
    SELECT KEY FROM memory AS m
    -- The middle test only spares the rule the dates that are plainly ahead.
    WHERE expires_at IS NOT NULL AND NOT (expires_at > date('now', '+2 days') AND expires_at GLOB '[0-9][0-9][0-9][0-9]-*')
      AND {expired m})
  UNION ALL
  SELECT l.key, id, iif(expired, 'expired', 'history'), coalesce(depth, 1) FROM temp.link AS l LEFT JOIN temp.deep USING (key)
  WHERE (expired OR replaced AND old) AND found IS NOT NULL AND (onward IS NULL OR depth IS NOT NULL))

-- name: spare_current
-- An expired fact that still keeps older ones replaced stays as long as they do, or they would be current again.
DELETE FROM temp.due WHERE has_predecessor AND reason = 'expired' AND id IN (
  WITH RECURSIVE above(id) AS (
    SELECT successor FROM temp.link WHERE key NOT IN (SELECT key FROM temp.due WHERE depth > 0)
    UNION
    SELECT superseded_by FROM above JOIN memory USING (id) WHERE superseded_by IS NOT NULL)
  SELECT id FROM above JOIN memory AS m USING (id) WHERE NOT {replaced m} AND NOT {pending m})

-- name: order
-- First the rows that nothing points at, as they lie in the file; then the rest of each chain, oldest first.
DELETE FROM temp.leaving;
INSERT INTO temp.leaving (key, id, reason) SELECT key, id, reason FROM temp.due WHERE NOT has_predecessor ORDER BY key;
INSERT INTO temp.leaving (key, id, reason) SELECT key, id, reason FROM temp.due WHERE has_predecessor ORDER BY depth DESC, key;
CREATE TEMP TABLE touched (id PRIMARY KEY) WITHOUT ROWID;

-- name: note_touched
-- Facts that someone else has changed, or linked to, since the plan was made.
INSERT OR IGNORE INTO temp.touched
SELECT id FROM memtend_log WHERE seq > :seen AND id IS NOT NULL AND event <> 'insert'
UNION ALL SELECT other FROM memtend_log WHERE seq > :seen AND other IS NOT NULL

-- name: spare_touched
DELETE FROM temp.leaving WHERE n BETWEEN :first AND :last AND CAST(id AS TEXT) IN (SELECT id FROM temp.touched)

-- name: removable
-- A row of a chain is checked again as it goes: a predecessor that was to leave before it may have been blocked.
SELECT CAST(l.id AS TEXT) FROM temp.leaving AS l CROSS JOIN memory AS m ON m.id = l.id
WHERE l.n = ? AND (NOT EXISTS (SELECT 1 FROM memory WHERE superseded_by = m.id) OR {pending m} OR {replaced m})

-- name: moved
SELECT total(reason = 'expired') AS expired, total(reason = 'history') AS history FROM memtend_trash WHERE seq > :after

-- name: not_yet_replaced
-- A fact that is live under a pending successor has not begun its history period.
INSERT INTO memtend_fact (id, replaced_at) SELECT id, CURRENT_TIMESTAMP FROM temp.link WHERE NOT replaced AND id IS NOT NULL
ON CONFLICT (id) DO UPDATE SET replaced_at = excluded.replaced_at

-- name: old_trash
SELECT seq FROM memtend_trash WHERE trashed_at <= :before

-- name: old_log
-- Rows that every follower has read. `history` shows them for the history period; a check confirms daily, so its
-- rows go sooner.
SELECT seq FROM memtend_log
WHERE seq < (SELECT max(seq) FROM memtend_log)
  AND seq <= (SELECT min(value) FROM memtend_meta WHERE key GLOB 'cursor *')
  AND seq <= (SELECT value FROM memtend_meta WHERE key = 'cursor digest')
  AND at <= iif(action = 'check' AND event = 'update', :trash, :history)
