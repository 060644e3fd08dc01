#!/usr/bin/env bash
# Sets up the NATS server through which a site's doors share one roster, on Debian or Raspberry Pi OS. It can be run
# again: it keeps the certificate and the passwords.
#
#   sudo firmware_config/install-server.sh HOST
#
# HOST is the name or the IPv4 address by which the doors will reach this machine.
set -euo pipefail

root=${DESTDIR:-}  # a staging folder, as for make install
folder=$root/etc/facelatch-server

fail() { echo "install-server.sh: $*" >&2; exit 2; }

host=${1:-}
[[ $# = 1 && $host =~ ^[A-Za-z0-9][A-Za-z0-9.-]*$ ]] || fail "give the name or address by which the doors reach this machine"
[ "$(id -u)" = 0 ] || fail "run it with sudo"

apt-get update
apt-get install --yes --no-install-recommends nats-server openssl

umask 077
install -d -m 750 "$folder"
if [ ! -f "$folder/server.crt" ]; then
    [[ $host =~ ^[0-9.]+$ ]] && name=IP:$host || name=DNS:$host
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 7300 -subj "/CN=facelatch server" \
        -addext "subjectAltName=$name,DNS:localhost" -keyout "$folder/server.key" -out "$folder/server.crt" 2>/dev/null
elif ! openssl x509 -in "$folder/server.crt" -noout -ext subjectAltName | grep -qF ":$host,"; then
    fail "$folder/server.crt is for another name: remove it, run this again, and give each door the new one"
fi
for user in owner door; do
    [ -s "$folder/$user.password" ] || openssl rand -hex 24 >"$folder/$user.password"
done

# A door may read, and report. It cannot write the roster, nor delete what others have reported.
cat >"$folder/nats-server.conf" <<CONF
port: 4222
jetstream { store_dir: "$root/var/lib/facelatch-server" }
tls { cert_file: "$folder/server.crt", key_file: "$folder/server.key", timeout: 5 }
authorization {
  users: [
    { user: owner, password: "$(cat "$folder/owner.password")" }
    { user: door, password: "$(cat "$folder/door.password")", permissions: {
        publish: ["facelatch.*.log.*", "\$JS.API.STREAM.INFO.*", "\$JS.API.STREAM.MSG.GET.*"]
        subscribe: ["_INBOX.>", "\$KV.*.head.*"]
    } }
  ]
}
CONF
chmod 640 "$folder/nats-server.conf" "$folder/server.key" "$folder/server.crt"
chown root:nats "$folder" "$folder/nats-server.conf" "$folder/server.key" "$folder/server.crt"

umask 022
install -d "$root/etc/systemd/system/nats-server.service.d"
cat >"$root/etc/systemd/system/nats-server.service.d/facelatch.conf" <<UNIT
[Service]
ExecStart=
ExecStart=/usr/sbin/nats-server -c /etc/facelatch-server/nats-server.conf
Restart=always
StateDirectory=facelatch-server
StateDirectoryMode=0700
UNIT
systemctl daemon-reload
systemctl enable nats-server.service
systemctl restart nats-server.service

echo "The server runs. On the machine that is to own the roster, with these two files at hand, run:"
echo "  sudo facelatch site init --server tls://$host --ca-file $folder/server.crt --user owner --password-file $folder/owner.password"
