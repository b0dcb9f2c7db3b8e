# shellcheck shell=bash
# What both boots use.
export PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 SYSTEMD_PAGER=
store=/srv/agent/memory.db
# shellcheck disable=SC2016,SC2034
bobs_store='/home/bob/my $HOME 100%n "x"/memory.db'
jobs=(backup check prune digest)

# Runs the commands on stdin as one test, which the first to fail ends.
step() {
  local commands began
  began=$(seconds_up)
  commands=$(cat)
  (set -e; trap 'echo "failed: $BASH_COMMAND"' ERR; eval "$commands") >/run/step.log 2>&1 </dev/null
  # Inside a condition, bash would ignore set -e.
  # shellcheck disable=SC2181
  if [ $? = 0 ]; then
    echo "pass $1 ($(($(seconds_up) - began)) s)"
  else
    echo "FAIL $1"
    { tail -n 40 /run/step.log; journalctl --quiet --unit='memory-*' --lines=15 --output=cat; } | sed 's/^/    /'
  fi
}

seconds_up() { cut -d. -f1 /proc/uptime; }
not() { ! "$@"; }
is() { [ "$1" = "$2" ] || { echo "expected '$2', got '$1'"; false; }; }
said() { grep -qF -- "$1" /run/step.log; }
exits() { local code=0; "${@:2}" || code=$?; is "$code" "$1"; }
# Exit 3 is a command that did its work, and has something for a person.
works() { "$@" || [ $? = 3 ]; }
eventually() { for _ in $(seq 180); do "$@" && return; sleep 1; done; false; }
mailed() { grep -qi -- "$1" /var/inbox; }
sql() { sudo -u "${user:-agent}" sqlite3 -cmd '.timeout 20000' "${db:-$store}" "$1"; }
property() { systemctl show --value --property="$2" "$1"; }
ran() { journalctl --quiet --unit="$1.service" --since="@$2" | grep -q 'Finished'; }
timers() { systemctl list-units --plain --no-legend --state=active 'memory-*.timer' | wc -l; }

plain_store() {
  install -d -o "$1" -g "$1" "${2%/*}"
  user=$1 db=$2 sql "$(grep -v '^--' /usr/local/lib/vm/plain.sql);
    INSERT INTO memory (id, subject, fact, source, expires_at) VALUES
      ('editor', 'tools', 'Edits in Helix', 'user:chat', NULL),
      ('trip', 'travel', 'In Lisbon this week', 'user:chat', '2020-01-01 00:00:00')"
}

all_jobs_run() {
  for job in "${jobs[@]}"; do systemctl start "memory-$job$1.service"; done
}

agent_writes() {
  local before
  before=$(wc -l </home/agent/writes)
  eventually awk -v before="$before" 'END { exit NR < before + 2 }' /home/agent/writes
  is "$(sql "SELECT count(*) FROM live_memory WHERE id = '$(tail -n 1 /home/agent/writes)'")" 1
}
