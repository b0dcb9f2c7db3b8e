-- Whoever writes facts can write these rows too, so every value is cast.

-- name: set
SELECT CAST(w.id AS TEXT) AS id, CAST(m.fact AS TEXT) AS fact, CAST(w.file AS TEXT) AS file, CAST(w.probe AS TEXT) AS probe,
  CAST(w.json_path AS TEXT) AS json_path, CAST(w.pattern AS TEXT) AS pattern, CAST(w.expect AS TEXT) AS expect,
  CAST(w.seal AS TEXT) AS seal, m.id IS NOT NULL AND {state m} IN ('live', 'held') AS current,
  EXISTS (SELECT 1 FROM memtend_hold AS h WHERE h.id = w.id AND h.reason = 'check') AS held
FROM memtend_watch AS w LEFT JOIN memory AS m ON m.id = w.id

-- name: implied
SELECT CAST(m.id AS TEXT) AS id, CAST(m.fact AS TEXT) AS fact, CAST(m.source AS TEXT) AS source, {live m} AS current
FROM memory AS m
WHERE m.source GLOB '*[Ff][Ii][Ll][Ee]:*' AND m.id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM memtend_watch AS w WHERE w.id = +m.id)

-- name: still_watched
SELECT 1 FROM memtend_watch AS w JOIN memory AS m ON m.id = w.id WHERE w.id = ? AND w.seal = ? AND CAST(m.fact AS TEXT) IS ?

-- name: confirm
-- Only a live fact: a check vouches for no held one.
UPDATE memory SET confirmed_at = ? WHERE id = ? AND CAST(fact AS TEXT) IS ? AND {live memory}
  AND EXISTS (SELECT 1 FROM memtend_watch AS w WHERE w.id = +memory.id AND w.seal = ?)

-- name: confirmed_since
SELECT 1 FROM memory WHERE id = ? AND {instant confirmed_at} > julianday(?)
