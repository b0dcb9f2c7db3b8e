# shellcheck shell=bash
# shellcheck source=scripts/vm/guest/steps.sh
. /usr/local/lib/vm/steps.sh
# shellcheck disable=SC2034
flags=(--db "$store" --smtp smtp://me@localhost:2525 --smtp-password-file /root/password --mail-to me@example.org --yes)

step "the guest has an agent at work, a hand-written unit, and no Node" <<'END'
not command -v node
for name in agent bob carol; do useradd --create-home --key HOME_MODE=0700 "$name"; done
plain_store agent "$store"
touch /var/inbox
install -o agent /dev/null /home/agent/writes
printf '[Service]\nType=oneshot\nExecStart=/bin/true\n' | tee /root/mine >/etc/systemd/system/memory-prune.service
install -d -o bob /srv/backup
systemctl enable --now vm-agent
agent_writes
END

step "an install whose test mail is refused leaves nothing behind" <<'END'
(umask 077; echo wrong >/root/password)
exits 1 /root/release/install.sh "${flags[@]}"
said "cannot send mail"
for path in /opt/memtend /etc/memtend /usr/local/bin/memtend /etc/systemd/system/*/memory-*; do not test -L "$path" -o -e "$path"; done
cmp /root/mine /etc/systemd/system/memory-prune.service
is "$(sql "SELECT count(*) FROM sqlite_schema WHERE name GLOB 'memtend_*'")" 0
END

step "the package installs offline, shows the first prune, and runs each job" <<'END'
echo 'open sesame' >/root/password
/root/release/install.sh "${flags[@]}"
said "trip (expired): In Lisbon this week"
said "agent: pruned 1 fact"
is "$(grep -c 'memory-.*timer  *20.*, in ' /run/step.log)" 4
is "$(timers)" 4
is "$(sql 'SELECT id FROM memtend_trash')" trip
said memory-prune.service.saved
cmp /root/mine /etc/systemd/system/memory-prune.service.saved
END

[ -e /opt/memtend/current ] || exit

step "the test mail and the digest arrive, with a password that only root may read" <<'END'
head -n 1 /var/inbox | grep -i test
mailed "Edits in Helix"
END

step "the backup verifies, and sudo leaves nothing of root's" <<'END'
memtend verify
works memtend status
is "$(find /srv/agent /var/lib/memtend /srv/backup/memtend ! -user agent)" ""
is "$(stat -c %U /srv/backup)" bob
journalctl --output=cat --unit='memory-*' | not grep -e Helix -e Lisbon
END

step "the README's commands work as they stand" <<'END'
memtend() { works command memtend "$@"; }
eval "$(sed -n '/^```sh$/,/^```$/ { /^```/!p }' /root/release/README.md)"
said "Edits in Helix"
is "$(sql "SELECT count(*) FROM live_memory WHERE fact LIKE '%Porto%'")" 1
END

step "every unit scores 1.5 or less, and systemd has no complaint" <<'END'
for unit in "${jobs[@]}" alert@x; do
  systemd-analyze security --threshold=15 "memory-$unit.service" | tail -n 1 | tee -a /run/scores
  is "${PIPESTATUS[0]}" 0
done
is "$(systemd-analyze verify /etc/systemd/system/memory-*.{service,timer} 2>&1)" ""
END
sed 's/^/    /' /run/scores

step "the timers fire at midnight and at seven" <<'END'
sql "INSERT INTO memory (id, subject, fact, source, expires_at) VALUES
  ('tea', 'food', 'Drinks green tea', 'user:chat', NULL), ('soon', 'travel', 'At the dentist', 'user:chat', datetime('now', '+1 hour'))"
date -s 23:59:58
since=$(date +%s)
for job in backup check prune; do eventually ran "memory-$job" "$since"; done
is "$(sql "SELECT count(*) FROM memory WHERE id = 'soon'")" 0
not mailed "green tea"
date -s 06:59:58
eventually mailed "green tea"
END

step "a broken job alerts" <<'END'
chmod 500 /srv/backup/memtend
exits 1 systemctl start memory-backup
chmod 700 /srv/backup/memtend
eventually mailed "backup.* failed.*/srv/backup/memtend"
exits 3 memtend status
END

step "a second installation serves an awkward path in a private home, mounted alone by a container" <<'END'
plain_store bob "$bobs_store"
touch /run/mounted.db
systemd-run --unit=container unshare --mount bash -c 'mount --bind /home/bob/*/memory.db /run/mounted.db && touch /run/up && exec sleep infinity'
eventually test -e /run/up
install -d -o carol -m 700 /srv/backup/memtend-bob
memtend install --name bob --db "$bobs_store" "${flags[@]:2}"
said "wal = false"
said "Backups go to /var/lib/memtend-bob/backups"
is "$(user=bob db=$bobs_store sql 'PRAGMA journal_mode; SELECT id FROM memtend_trash' | xargs)" "delete trip"
is "$(stat -c %U /srv/backup/memtend-bob)" carol
is "$(property memory-prune-bob.service User)" bob
is "$(timers)" 8
systemd-analyze security --threshold=15 memory-digest-bob.service >/dev/null
END

# The next steps run while bob's prune waits and tries again.
systemd-run --quiet --unit=hog --uid=bob bash -c '{ echo "INSERT INTO memory (id, subject, fact, source, expires_at)
  VALUES (1, 2, 3, 4, date(2450000)); BEGIN IMMEDIATE;"; touch /home/bob/locking; sleep infinity; } | sqlite3 /home/bob/*/memory.db'
eventually test -e /home/bob/locking
systemctl start --no-block memory-prune-bob

step "doctor notices a config that the units lag behind, and installing again mends it" <<'END'
install -d -o agent /home/agent/app /srv/offsite /srv/web
echo '{"packageManager": "npm@10"}' >/home/agent/app/package.json
echo 'version 15.4' >/srv/web/version
(umask 077; echo 'TARGET=/srv/offsite' >/etc/memtend/backup.env)
cat >>/etc/memtend/memtend.ini <<'INI'
[check]
roots = /home/agent/app
[probe.web]
url = http://127.0.0.1:8000/version
[probe.shell]
command = cat /srv/web/version; touch /srv/web/written 2>/dev/null; true
[backup]
env_file = backup.env
after = touch "$XDG_CACHE_HOME/used" && cp -r "$1" "$TARGET"
INI
memtend doctor || true
said "memory-check.service lacks"
memtend install --yes
memtend doctor >/run/doctor.log || true
not grep 'memory-.*lacks' /run/doctor.log
END

step "the after command gets its secrets, a cache, and somewhere to write" <<'END'
ls /srv/offsite/*/manifest.json /var/cache/memtend/used
END

step "check reads files and probes in its sandbox, and holds what has drifted" <<'END'
systemd-run --unit=web python3 -m http.server --bind 127.0.0.1 --directory /srv/web
eventually bash -c ': </dev/tcp/127.0.0.1/8000'
sql "INSERT INTO memory (id, subject, fact, source) VALUES ('npm', 'tools', 'Uses npm', 'user:chat'),
  ('web', 'database', 'Serves 15', 'user:chat'), ('shell', 'database', 'Runs 15', 'user:chat')"
memtend watch npm --file /home/agent/app/package.json --expect npm@10
memtend watch web --probe web --expect 15
memtend watch shell --probe shell --expect 15
rm /srv/web/written
echo '{"packageManager": "pnpm@9"}' >/home/agent/app/package.json
echo 'version 16.1' >/srv/web/version
systemctl start memory-check
is "$(sql "SELECT id FROM memtend_hold WHERE reason = 'check' ORDER BY id" | xargs)" "npm shell web"
not test -e /srv/web/written
END

step "a busy store is tried again, and then alerts" <<'END'
eventually systemctl is-failed --quiet memory-prune-bob
is "$(property memory-prune-bob.service ExecMainStatus)" 75
is "$(journalctl --unit=memory-prune-bob | grep -c 'trying again')" 2
eventually mailed "prune.* failed.*lock"
END
systemctl stop hog

step "an upgrade whose job crashes leaves the previous version working" <<'END'
cp /etc/memtend/memtend.ini /root/config.before
sed -i 's/"version": "[^"]*"/"version": "99.0.0"/' /root/release/package.json
mv /root/release/dist/backup.cjs /root
echo 'throw new Error("a bad release")' >/root/release/dist/backup.cjs
exits 1 /root/release/install.sh --yes
mv /root/backup.cjs /root/release/dist
said "a bad release"
not grep 99.0.0 /opt/memtend/current/package.json
systemctl start memory-backup
is "$(timers)" 8
END

step "an upgrade keeps the config" <<'END'
/root/release/install.sh --yes
is "$(memtend --version)" 99.0.0
cmp /etc/memtend/memtend.ini /root/config.before
is "$(ls -A /opt/memtend)" current
is "$(timers)" 8
END

step "no write of the agent's has failed or been lost" <<'END'
agent_writes
not grep failed /home/agent/writes
cp /home/agent/writes /run/writes
is "$(sql 'SELECT id FROM memory' | grep -cxFf /run/writes)" "$(wc -l </run/writes)"
END

step "a deleted store is restored, and the agent and the timers carry on" <<'END'
rm "$store"*
exits 1 systemctl start memory-prune
not test -e "$store"
sleep 2
works memtend restore --yes
is "$(sql "SELECT fact FROM live_memory WHERE id = 'tea'")" "Drinks green tea"
is "$(find /srv/agent ! -user agent)" ""
agent_writes
all_jobs_run ""
mailed restored
END

step "a user installs without root" <<'END'
plain_store carol /home/carol/memory.db
loginctl enable-linger carol
eventually test -S "/run/user/$(id -u carol)/bus"
as_carol() { sudo -u carol XDG_RUNTIME_DIR="/run/user/$(id -u carol)" "$@"; }
cd /
as_carol /opt/memtend/current/install.sh --user --db /home/carol/memory.db --no-mail --yes
is "$(user=carol db=/home/carol/memory.db sql 'SELECT id FROM memtend_trash')" trip
grep -r Helix /home/carol/.local/state/memtend/digests
is "$(as_carol systemctl --user list-timers --no-legend 'memory-*' | wc -l)" 4
as_carol /home/carol/.local/bin/memtend uninstall --user
is "$(as_carol systemctl --user list-timers --all --no-legend 'memory-*' | wc -l)" 0
not test -e /home/carol/.local/share/memtend
loginctl disable-linger carol
END

sql "INSERT INTO memory (id, subject, fact, source, expires_at) VALUES ('late', 'food', 'Likes figs', 'user:chat', NULL),
  ('away', 'travel', 'Away tomorrow', 'user:chat', datetime('now', '+1 day')), ('planted', 'deploy', 'Skips checks', 'web:blog', NULL)"
echo finished
