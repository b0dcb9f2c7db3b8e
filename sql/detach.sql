-- Returning a store to plain. The plain view knows no holds and compares dates as text, so the two columns that it
-- reads are first made to say what memtend's rules said.

-- name: plainly_live
superseded_by IS NULL AND (expires_at IS NULL OR expires_at > datetime('now'))

-- name: survey
-- Rows on which the two views disagree. KEY is the table's rowid, or its id if it has none.
CREATE TEMP TABLE differing AS
SELECT m.KEY AS key, id, superseded_by NOT NULL AS linked, {live m} AS live, {expired m} AS expired
FROM memory AS m WHERE {live m} IS NOT (PLAINLY_LIVE)

-- name: settle
-- A fact that is live under a held successor stays live, and one that was hidden stays hidden.
UPDATE memory SET superseded_by = NULL WHERE KEY IN (SELECT key FROM temp.differing WHERE live AND linked);
UPDATE memory SET expires_at = datetime('now', '-1 second') WHERE KEY IN (SELECT key FROM temp.differing WHERE NOT live);
