# Sourced. `start_postgres` installs PostgreSQL if need be, and names a throwaway cluster in TOKENWAY_TEST_POSTGRES.
# Its arguments are further options for the server.

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# PostgreSQL refuses to run as root.
as_owner() { (cd / && if ((EUID == 0)); then runuser -u postgres -- "$@"; else "$@"; fi); }

stop_postgres() {
    as_owner "$programs/pg_ctl" stop -D "$cluster/data" -m immediate >/dev/null 2>&1 || true
    rm -rf "$cluster"
}

start_postgres() {
    if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || ! command -v openssl >/dev/null; then
        as_root apt-get update
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql openssl
    fi
    programs=$(dirname "$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)")
    cluster=$(mktemp -d /tmp/tokenway-postgres.XXXXXX)
    trap stop_postgres EXIT
    if ((EUID == 0)); then chown postgres "$cluster"; fi
    as_owner "$programs/initdb" -D "$cluster/data" -U tokenway -A trust -E UTF8 --no-locale --no-sync >/dev/null

    # The server itself finds out whether a port is free.
    for _ in {1..10}; do
        local port=$((20000 + RANDOM % 10000))
        local options="-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300"
        if as_owner "$programs/pg_ctl" start -w -D "$cluster/data" -l "$cluster/log" -o "$options $*" >/dev/null; then
            export TOKENWAY_TEST_POSTGRES="postgres://tokenway@127.0.0.1:$port/postgres"
            return
        fi
    done
    cat "$cluster/log" >&2
    return 1
}
