# shellcheck shell=bash
# Source this. It starts a throw-away PostgreSQL on a free loopback port, exports its URL as
# DOTBOARD_TEST_POSTGRES, and removes it when the shell exits (it takes the shell's EXIT trap).
# If that variable is set already, the server that it names is used instead.
# With POSTGRES_FROM_CONDA set to a major version, micromamba gets that one from conda-forge.

source "$(dirname "${BASH_SOURCE[0]}")/apt.sh"

_postgres_bin() {
  local initdb
  initdb=$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1) || true
  initdb=${initdb:-$(command -v initdb)} && dirname "$initdb"
}

# PostgreSQL refuses to run as root, and its user may not be let into our working directory.
_postgres_run() (
  cd "$_postgres_dir" || return
  if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi
)

_postgres_stop() {
  _postgres_run "$_postgres_tools/pg_ctl" stop --silent --pgdata data --mode immediate || true
  rm -rf "$_postgres_dir"
}

_postgres_start() {
  local port password
  _postgres_dir=$(mktemp -d /tmp/dotboard-postgres.XXXXXX) || return # $TMPDIR may be root's alone
  if [ -n "${POSTGRES_FROM_CONDA:-}" ]; then
    micromamba create --quiet --yes --always-copy --prefix "$_postgres_dir/conda" \
      --channel conda-forge "postgresql=$POSTGRES_FROM_CONDA" || return
    _postgres_tools=$_postgres_dir/conda/bin
  else
    _postgres_bin >/dev/null || apt_install postgresql || return
    _postgres_tools=$(_postgres_bin) || return
  fi
  trap _postgres_stop EXIT

  password=$(python3 -c 'import secrets; print(secrets.token_hex())') || return
  echo "$password" >"$_postgres_dir/password"
  if [ "$(id -u)" = 0 ]; then chown -R postgres "$_postgres_dir" || return; fi
  _postgres_run "$_postgres_tools/initdb" --pgdata data --no-sync --encoding UTF8 --locale C \
    --username dotboard --pwfile password --auth scram-sha-256 >/dev/null || return

  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  _postgres_run "$_postgres_tools/pg_ctl" start --silent --wait --pgdata data --log log \
    --options "-h 127.0.0.1 -p $port -k '' -c max_connections=200" ||
    { cat "$_postgres_dir/log" >&2; return 1; }
  export DOTBOARD_TEST_POSTGRES="postgresql://dotboard:$password@127.0.0.1:$port/postgres"
}

[ -n "${DOTBOARD_TEST_POSTGRES:-}" ] || _postgres_start
