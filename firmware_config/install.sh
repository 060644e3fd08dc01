#!/usr/bin/env bash
# Installs or upgrades a door on 64-bit Raspberry Pi OS, Bookworm or Trixie. It can be run again: it keeps
# kiosk.toml and all that the door has stored.
#
#   sudo firmware_config/install.sh [--trust signing.key.pub] [--screen] [--site] [--server HOST]
#
# --trust   the public key that bundles from elsewhere must be signed with; facelatch setup needs none
# --screen  also start the kiosk screen at boot; run it again after changing screen.port
# --site    this door will own or join a site of several
# --server  the same, and it also runs the site's server, which the doors reach as HOST
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=${DESTDIR:-}  # a staging folder, as for make install
venv=$root/opt/facelatch
setup_venv=$root/opt/facelatch-setup
config=$root/etc/facelatch/kiosk.toml
state=$root/var/lib/facelatch
boot=$root/boot/firmware

fail() { echo "install.sh: $*" >&2; exit 2; }

trust='' screen='' site='' server=''
while [ $# -gt 0 ]; do
    case $1 in
        --trust) trust=${2:-}; [ -f "$trust" ] || fail "--trust needs a public key file"; shift 2 ;;
        --screen) screen=yes; shift ;;
        --site) site=yes; shift ;;
        --server) server=${2:-}; [ -n "$server" ] || fail "--server needs this machine's name or address"; site=yes; shift 2 ;;
        *) fail "unknown option $1" ;;
    esac
done
[ "$(id -u)" = 0 ] || fail "run it with sudo"
[ "$(dpkg --print-architecture)" = arm64 ] || fail "it needs the 64-bit Raspberry Pi OS: onnxruntime has no 32-bit build"
grep -Eq '^VERSION_CODENAME=(bookworm|trixie)$' "$root/etc/os-release" || fail "it needs Bookworm or Trixie"
[ -f "$boot/config.txt" ] || fail "$boot/config.txt is missing: this is not Raspberry Pi OS"

# cage exits without Xwayland, which its package does not depend on.
screen_packages=(cage xwayland chromium)
apt-get update
apt-get install --yes --no-install-recommends \
    python3-venv python3-numpy python3-picamera2 python3-gpiozero python3-lgpio python3-evdev \
    espeak-ng alsa-utils ${screen:+"${screen_packages[@]}"}

# picamera2 and libcamera are the system's, and were built for the system's numpy, so that one must stay.
"${PYTHON:-/usr/bin/python3}" -m venv --system-site-packages "$venv"
numpy=$("$venv/bin/python" -c 'import numpy; print(numpy.__version__)')
"$venv/bin/pip" install "numpy==$numpy" "$(dirname "$here")[alerts,osdp,wiegand${site:+,site}]"

# facelatch setup needs onnx, which needs a newer numpy than Bookworm's, so it gets an environment of its own.
# It tests the bundle and makes templates for the door, so it runs the door's very onnxruntime and OpenCV.
pinned() { "$venv/bin/python" -c 'import sys, importlib.metadata as m; print(f"{sys.argv[1]}=={m.version(sys.argv[1])}")' "$1"; }
runtime=$(pinned onnxruntime)
opencv=$(pinned opencv-python-headless)
"${PYTHON:-/usr/bin/python3}" -m venv --without-pip "$setup_venv"
"$venv/bin/pip" --python "$setup_venv/bin/python" install "$runtime" "$opencv" "$(dirname "$here")[setup]"
install -D -m 755 "$here/facelatch.sh" "$root/usr/local/bin/facelatch"

id facelatch >/dev/null 2>&1 || useradd --system --no-create-home --shell /usr/sbin/nologin facelatch
install -d -m 700 "$state"
[ -f "$config" ] || install -D -m 644 "$here/kiosk.toml" "$config"
[ -z "$trust" ] || "$venv/bin/facelatch" bundle trust "$trust" --state "$state"
chown -R facelatch: "$state"

install -m 644 "$here/config.txt" "$boot/facelatch.txt"
grep -qx 'include facelatch.txt' "$boot/config.txt" || printf '\n[all]\ninclude facelatch.txt\n' >>"$boot/config.txt"
# A Pi boots with the memory cgroup off, and MemorySwapMax=0 then does nothing. Only the file's first line counts.
if [ ! -s "$boot/cmdline.txt" ]; then
    echo "install.sh: there is no $boot/cmdline.txt, so add cgroup_enable=memory to the kernel's options yourself" >&2
elif ! head -n 1 "$boot/cmdline.txt" | grep -qw cgroup_enable=memory; then
    sed -i '1s/[[:space:]]*$/ cgroup_enable=memory/' "$boot/cmdline.txt"
fi
install -d "$root/etc/modules-load.d" "$root/etc/systemd/system.conf.d"
# systemd can allow the service a kind of device only if its driver is loaded by then.
printf '%s\n' videodev snd usbserial cdc_acm >"$root/etc/modules-load.d/facelatch.conf"
printf '[Manager]\nRuntimeWatchdogSec=14\n' >"$root/etc/systemd/system.conf.d/facelatch.conf"
install -D -m 644 "$here/facelatch.service" "$root/etc/systemd/system/facelatch.service"

if [ -n "$screen" ]; then
    id facelatch-screen >/dev/null 2>&1 || useradd --system --create-home --groups video,render facelatch-screen
    # The browser holds the preview. Logging in moves it from its unit to its user's slice, so the limit goes there.
    slice=$root/etc/systemd/system/user-$(id -u facelatch-screen).slice.d
    install -d "$slice"
    printf '[Slice]\nMemorySwapMax=0\n' >"$slice/facelatch.conf"
    port=$("$venv/bin/python" -c 'import sys, tomllib; print(tomllib.load(open(sys.argv[1], "rb")).get("screen", {}).get("port", 8080))' "$config")
    install -d "$root/etc/chromium/policies/managed"
    sed "s/@PORT@/$port/g" "$here/chromium-policy.json" >"$root/etc/chromium/policies/managed/facelatch.json"
    sed "s/@PORT@/$port/g" "$here/facelatch-screen.service" >"$root/etc/systemd/system/facelatch-screen.service"
fi

systemctl daemon-reload
systemctl enable facelatch.service ${screen:+facelatch-screen.service}
systemctl try-restart facelatch.service
[ -z "$server" ] || "$here/install-server.sh" "$server"
echo "Installed. A door with a relay or a panel is out of service until it has a bundle, so run: sudo facelatch setup"
echo "Then set the lock's pins in /etc/facelatch/kiosk.toml, reboot, and run: sudo facelatch doctor"
