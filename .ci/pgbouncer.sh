# shellcheck shell=bash
# Source this in place of postgres.sh. It also starts a throw-away PgBouncer in transaction mode in
# front of that server, and exports its URL as DOTBOARD_TEST_PGBOUNCER, unless that is set already.

source "$(dirname "${BASH_SOURCE[0]}")/postgres.sh"

_pgbouncer_stop() {
  kill "$_pgbouncer_pid" || true
  rm -rf "$_pgbouncer_dir"
  if [ -n "${_postgres_dir:-}" ]; then _postgres_stop; fi
}

_pgbouncer_start() {
  local PATH=$PATH:/usr/sbin url as_user=()
  command -v pgbouncer >/dev/null || apt_install pgbouncer || return
  _pgbouncer_dir=$(mktemp -d /tmp/dotboard-pgbouncer.XXXXXX) || return
  url=$(cd "$_pgbouncer_dir" && python3 - <<'PYTHON'
import os, pathlib, socket, urllib.parse

url = urllib.parse.urlsplit(os.environ["DOTBOARD_TEST_POSTGRES"])
user, password = (urllib.parse.unquote(part or "") for part in (url.username, url.password))
port = socket.create_server(("127.0.0.1", 0)).getsockname()[1]
pathlib.Path("users").write_text(f'"{user}" "{password}"\n')
# With so few server connections, the clients of different processes are sure to share them.
pathlib.Path("pgbouncer.ini").write_text(f"""[databases]
* = host={url.hostname} port={url.port or 5432}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {os.getcwd()}/users
pool_mode = transaction
default_pool_size = 2
max_client_conn = 500
""")
print(url._replace(netloc=f"{url.netloc.rpartition('@')[0]}@127.0.0.1:{port}").geturl())
PYTHON
  ) || return

  if [ "$(id -u)" = 0 ]; then # it refuses to run as root
    chown -R postgres "$_pgbouncer_dir" || return
    as_user=(--user postgres)
  fi
  pgbouncer "${as_user[@]}" "$_pgbouncer_dir/pgbouncer.ini" >"$_pgbouncer_dir/log" 2>&1 &
  _pgbouncer_pid=$!
  trap _pgbouncer_stop EXIT
  for _ in {1..100}; do
    if grep -qs "process up" "$_pgbouncer_dir/log"; then
      export DOTBOARD_TEST_PGBOUNCER=$url
      return
    fi
    sleep 0.1
  done
  cat "$_pgbouncer_dir/log" >&2
  return 1
}

[ -n "${DOTBOARD_TEST_PGBOUNCER:-}" ] || _pgbouncer_start
