#!/bin/sh
# Finds or fetches Node, builds memtend if this is a checkout, then hands every option to `memtend install`.
# MEMTEND_NODE names the Node to use. MEMTEND_NODE_MIRROR stands in for https://nodejs.org/dist.
set -eu

node_major=24
oldest_node=20.19
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
work=$(mktemp -d "${TMPDIR:-/var/tmp}/memtend.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM

say() { printf '%s\n' "$@" >&2; }
fail() { say "memtend: $1" "$2" && exit 1; }
has() { command -v "$1" >/dev/null; }
new_enough() { [ -n "$1" ] && printf '%s\n' "$oldest_node" "$1" | sort -C -V; }
runs() { "$1" -e 'require("module").createRequire(process.argv[1])("better-sqlite3")(":memory:")' "$here/" 2>/dev/null; }
suitable() {
  new_enough "$("$1" -p process.versions.node 2>/dev/null)" && { runs "$1" || [ -e "${1%/*}/npm" ]; } && node=$1
}

from_distribution() {
  case " $* " in *" --dry-run"* | *" --root"* | *" --user"* | *" --help "* | *" -h "*) return 1 ;; esac
  [ "$(id -u)" = 0 ] || return 1
  if has apt-get && new_enough "$(LC_ALL=C apt-cache policy nodejs | sed -n 's/.*Candidate: \([0-9]*:\)\{0,1\}\([0-9]\)/\2/p')"; then
    say "Installing the distribution's Node..." && apt-get install -y --no-install-recommends nodejs npm >&2
  elif has dnf && new_enough "$(dnf -q repoquery --latest-limit 1 --qf '%{version}\n' nodejs | head -n 1)"; then
    say "Installing the distribution's Node..." && dnf install -y nodejs npm >&2
  fi && suitable "$(command -v node)"
}

download() {
  if has curl; then curl -fsSL --retry 2 -o "$work/$2" "$1/$2"; else wget -q -O "$work/$2" "$1/$2"; fi ||
    fail "cannot download $1/$2." "Check the network and that curl or wget is there, or install Node $node_major; then run this again."
}

from_official_build() {
  url=${MEMTEND_NODE_MIRROR:-https://nodejs.org/dist}/latest-v$node_major.x
  arch=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
  say "Fetching Node $node_major from $url..."
  download "$url" SHASUMS256.txt
  line=$(grep -E "^[0-9a-f]{64}  node-v[0-9.]+-linux-$arch\.tar\.gz\$" "$work/SHASUMS256.txt") ||
    fail "there is no official Node $node_major for $arch." "Install Node $oldest_node or later, then run this again."
  file=${line##* }
  download "$url" "$file"
  (cd "$work" && echo "$line" | sha256sum -c - >/dev/null 2>&1) ||
    fail "$file does not match its checksum, so nothing was installed." "Run this again, or set MEMTEND_NODE_MIRROR to another mirror."
  tar -xzf "$work/$file" -C "$work" --no-same-owner
  suitable "$work/${file%.tar.gz}/bin/node" ||
    fail "the official Node does not run on this system." "Install Node $oldest_node or later, then run this again."
}

if [ -n "${MEMTEND_NODE:-}" ]; then
  suitable "$MEMTEND_NODE" || fail "$MEMTEND_NODE is not Node $oldest_node or later with npm." "Correct or unset MEMTEND_NODE."
elif [ -d "$here/runtime" ]; then
  export LD_LIBRARY_PATH="$here/runtime/system-lib"
  suitable "$here/runtime/bin/node" || fail "this package's Node does not run here." "Use the package for $(uname -m), or a checkout."
else
  suitable "$(command -v node)" || from_distribution "$@" || from_official_build
fi

# A copy is built, so that sudo leaves no file of root's in a checkout.
program=$here
if [ -d "$here/src" ] || ! runs "$node"; then
  program=$work/program
  mkdir "$program"
  for part in "$here"/*; do
    case ${part##*/} in node_modules | release | runtime | test) ;; *) cp -R "$part" "$program" ;; esac
  done
  (
    cd "$program"
    PATH=${node%/*}:$PATH
    if runs "$node" && [ -d "$here/node_modules/esbuild" ]; then ln -s "$here/node_modules" .
    elif [ -d src ]; then npm ci --include=dev
    else npm pkg delete scripts devDependencies && npm install
    fi && { [ ! -d src ] || "$node" scripts/build.mjs; }
  ) >&2 || fail "cannot build memtend, so nothing was installed." "See the cause above. SQLite may need python3, make and g++ to compile."
fi

"$node" "$program/dist/memtend.cjs" install "$@"
