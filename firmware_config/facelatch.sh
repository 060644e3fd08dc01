#!/bin/sh
# Installed as /usr/local/bin/facelatch. setup has an environment of its own; install.sh says why.
if [ "${1:-}" = setup ]; then
    exec /opt/facelatch-setup/bin/facelatch "$@"
fi
exec /opt/facelatch/bin/facelatch "$@"
