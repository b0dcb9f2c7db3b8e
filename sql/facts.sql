-- Statements for writing and removing single facts.

-- name: next_integer_id
SELECT CAST(1 + max(
  coalesce((SELECT max(id) FROM memory WHERE id < ''), 0),
  coalesce((SELECT max(CAST(id AS INTEGER)) FROM memtend_trash), 0)) AS TEXT)

-- name: owner_columns
-- The extra columns that say whose a fact is, as far as that can be told: not those that must differ from row to row,
-- or that describe the old text or its use.
SELECT name FROM pragma_table_info('memory', 'main')
WHERE NOT pk AND type NOT LIKE '%BLOB%'
  AND name NOT LIKE '%embed%' AND name NOT LIKE '%vector%' AND name NOT LIKE '%hash%' AND name NOT LIKE '%\_at' ESCAPE '\'
  AND name NOT IN (
    SELECT min(c.name) FROM pragma_index_list('memory', 'main') AS i, pragma_index_info(i.name, 'main') AS c
    WHERE i."unique" GROUP BY i.name HAVING count(*) = 1 AND min(c.name) IS NOT NULL)

-- name: cascading_keys
SELECT t.name AS "table", k."from" AS "column", coalesce(k."to", 'id') AS target
FROM main.sqlite_schema AS t, pragma_foreign_key_list(t.name, 'main') AS k
WHERE t.type = 'table' AND k."table" = 'memory' COLLATE NOCASE AND t.name <> 'memory' COLLATE NOCASE
  AND k.on_delete = 'CASCADE'

-- name: export
-- A trusted successor is marked accepted, so that a store with another [trust] doesn't bring back what it replaced.
SELECT f.approved_by,
  f.accepted IS 1 OR (+m.id IN (SELECT superseded_by FROM memory WHERE superseded_by IS NOT NULL) AND NOT {untrusted m.source}),
  iif(m.superseded_by IS NULL, NULL, f.replaced_at),
  (SELECT group_concat(reason) FROM memtend_hold AS h WHERE h.id = +m.id),
  COLUMNS
FROM memory AS m LEFT JOIN memtend_fact AS f ON f.id = +m.id
WHERE FILTER ORDER BY m.KEY

-- name: import_standing
INSERT INTO memtend_fact (id, approved_by, accepted, replaced_at) VALUES (:id, :approved_by, :accepted, :replaced_at)
ON CONFLICT (id) DO UPDATE
SET approved_by = excluded.approved_by, accepted = excluded.accepted, replaced_at = excluded.replaced_at

-- name: imported
-- An aggregate, so that there is an answer even if the user's own trigger dropped the row.
SELECT total({held m}) AS held,
  total({unreadable m.created_at} OR {unreadable m.confirmed_at} OR {unreadable m.expires_at}) AS unreadable
FROM memory AS m WHERE id = ?
