-- The review queue. Dates are Julian days.

-- name: set_aside
-- A snooze covers what was known when it was set, so a hold that came later ends it.
SELECT id, snoozed FROM (
  SELECT id, kept_at, (snoozed_until > datetime('now')) IS 1 AND NOT EXISTS (
    SELECT 1 FROM memtend_hold AS h WHERE h.id = r.id AND h.held_at > r.snoozed_at) AS snoozed
  FROM memtend_review AS r)
WHERE snoozed OR julianday(kept_at) > :overdue

-- name: answered
SELECT count(*) FROM memtend_review WHERE answered_at > datetime('now', '-7 days')

-- name: previous
-- The fact that an expired one replaced, if anything earlier in its chain could still be true.
WITH RECURSIVE earlier(id, nearest, expired) AS (
  SELECT m.id, m.id, {expired m} FROM memory AS m WHERE m.superseded_by = :id AND {replaced m}
  UNION
  SELECT m.id, earlier.nearest, {expired m} FROM earlier JOIN memory AS m ON m.superseded_by = earlier.id)
SELECT CAST(nearest AS TEXT) FROM earlier WHERE NOT expired LIMIT 1

-- name: unused
-- OWN is the user's last_used_at. No trigger sees it change, so this reads the table, not the index.
-- A date that can't be read makes no fact a candidate.
SELECT CAST(m.id AS TEXT) AS id, max(iif(OWN IS NULL, 0, {instant OWN}), {instant m.created_at},
  coalesce((SELECT julianday(u.last_used_at) FROM memtend_use AS u WHERE u.id = +m.id), 0)) AS idle
FROM memory AS m
WHERE coalesce({instant m.confirmed_at}, {instant m.created_at}) >= :overdue AND idle < :unused AND {live m}
ORDER BY idle

-- name: used_long_ago
SELECT 1 FROM memory WHERE {instant last_used_at} <= :unused LIMIT 1
