# shellcheck shell=bash
# The guest has been off for three days.
# shellcheck source=scripts/vm/guest/steps.sh
. /usr/local/lib/vm/steps.sh

step "runs missed while powered off are caught up: backup, check, prune, digest" <<'END'
eventually mailed "Likes figs"
for suffix in "" -bob; do
  eventually ran "memory-digest$suffix" "$(date -d '1 hour ago' +%s)"
  previous=0
  for job in "${jobs[@]}"; do
    test "$(property "memory-$job$suffix.service" ExecMainStartTimestampMonotonic)" -gt "$previous"
    is "$(property "memory-$job$suffix.service" Result)" success
    previous=$(property "memory-$job$suffix.service" ExecMainExitTimestampMonotonic)
  done
done
is "$(sql "SELECT count(*) FROM memory WHERE id = 'away'")" 0
END

step "uninstalling one installation keeps its data, and the other running" <<'END'
memtend uninstall --name bob
is "$(timers)" 4
ls /etc/memtend-bob/memtend.ini /var/lib/memtend-bob/backups/*/manifest.json
is "$(user=bob db=$bobs_store sql 'SELECT id FROM memtend_trash WHERE id = "trip"')" trip
systemctl start memory-prune
END

step "uninstall --detach leaves a plain store, with the agent still at work" <<'END'
memtend uninstall --detach
is "$(timers)" 0
is "$(find /etc/systemd/system /var/lib/systemd/timers -name '*memory-*')" /etc/systemd/system/memory-prune.service.saved
not test -e /opt/memtend -o -L /usr/local/bin/memtend
ls /etc/memtend/memtend.ini /var/lib/memtend/state.db /srv/backup/memtend/*-detach/agent.db
is "$(sql "SELECT count(*) FROM sqlite_schema WHERE sql LIKE '%memtend%'")" 0
is "$(sql "SELECT id FROM live_memory WHERE id IN ('editor', 'planted', 'npm')")" editor
is "$(find /srv/agent /srv/backup/memtend ! -user agent)" ""
agent_writes
END

echo finished
