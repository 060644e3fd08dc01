#!/usr/bin/env bash
# Installs or upgrades facelatch as a service on 64-bit Raspberry Pi OS, Debian or Ubuntu. It can be run again, with no
# options: it keeps the role, the screen, kiosk.toml and all that is stored.
#
#   sudo firmware_config/install.sh [--role door|office] [--trust signing.key.pub] [--screen] [--server HOST]
#
# --role    a door, by default; an office has the admin pages and the API, and no camera or lock
# --trust   the public key that bundles from elsewhere must be signed with; facelatch setup needs none
# --screen  also start the kiosk screen at boot; run it again after changing screen.port
# --server  also run the server of a site of several doors, which they reach as HOST
set -euo pipefail
umask 022

here=$(cd "$(dirname "$0")" && pwd)
root=${DESTDIR:-}  # a staging folder, as for make install
python=${PYTHON:-/usr/bin/python3}
venv=$root/opt/facelatch
setup_venv=$root/opt/facelatch-setup
config=$root/etc/facelatch/kiosk.toml
state=$root/var/lib/facelatch
boot=$root/boot/firmware
units=$root/etc/systemd/system

fail() { echo "install.sh: $*" >&2; exit 2; }
warn() { echo "install.sh: $*" >&2; }
is_a_pi() { [ -f "$boot/config.txt" ]; }
is_like() { grep -Eq "^ID(_LIKE)?=.*\b$1\b" "$root/etc/os-release"; }
apt_install() { apt-get install --yes --no-install-recommends "$@"; }

role='' trust='' screen='' server=''
while [ $# -gt 0 ]; do
    case $1 in
        --role) role=${2:-}; [[ $role =~ ^(door|office)$ ]] || fail "--role needs door or office"; shift 2 ;;
        --trust) trust=${2:-}; [ -f "$trust" ] || fail "--trust needs a public key file"; shift 2 ;;
        --screen) screen=yes; shift ;;
        --site) shift ;;  # every machine can join a site
        --server) server=${2:-}; [ -n "$server" ] || fail "--server needs this machine's name or address"; shift 2 ;;
        *) fail "unknown option $1" ;;
    esac
done

check_machine() {
    [ "$(id -u)" = 0 ] || fail "run it with sudo"
    is_like debian || is_like ubuntu || fail "it needs Raspberry Pi OS, Debian or Ubuntu"
    [[ $(dpkg --print-architecture) =~ ^(arm64|amd64)$ ]] ||
        fail "it needs a 64-bit system, arm64 or amd64: onnxruntime has no other build"
    command -v systemctl >/dev/null || fail "it needs systemd, which runs the service"
}

choose_role() {
    local installed=door
    if [ -f "$config" ]; then
        if grep -Eiq "^\s*role\s*=\s*[\"']office" "$config"; then installed=office; fi
        [ "${role:-$installed}" = $installed ] || fail "$config has the role $installed: set role = \"$role\" there, or remove the file"
    fi
    role=${role:-$installed}
    if [ -L "$units/multi-user.target.wants/facelatch-screen.service" ]; then screen=yes; fi
    if [ -n "$screen" ]; then
        [ "$role" = door ] || fail "an office has no kiosk screen: leave out --screen, and disable facelatch-screen.service"
        ! is_like ubuntu || fail "--screen needs Debian's chromium, and Ubuntu has only a snap: leave it out"
    fi
}

install_packages() {
    apt-get update
    apt_install python3-venv
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "it needs Python 3.11 or later, as in Debian 12 and Ubuntu 24.04"
    [ "$role" = door ] || return 0

    local packages=(python3-evdev espeak-ng alsa-utils)
    if is_a_pi; then
        packages+=(python3-numpy)
        for package in python3-picamera2 python3-gpiozero python3-lgpio; do
            if apt-cache show "$package" 2>/dev/null | grep '^Version:' >/dev/null; then
                packages+=("$package")
            else
                warn "this system has no $package: a Pi camera needs picamera2, and a relay gpiozero and lgpio"
            fi
        done
    fi
    # cage depends on none of the last three. It exits without Xwayland, and hangs without a session or polkitd.
    [ -z "$screen" ] || packages+=(cage chromium xwayland libpam-systemd polkitd)
    apt_install "${packages[@]}"
}

pinned() { "$venv/bin/python" -c 'import sys, importlib.metadata as m; print(f"{sys.argv[1]}=={m.version(sys.argv[1])}")' "$1"; }

install_programs() {
    local project extras=alerts,site numpy='' runtime opencv
    project=$(dirname "$here")
    [ "$role" != door ] || extras+=,osdp,wiegand
    "$python" -m venv --system-site-packages "$venv"
    # picamera2 and libcamera are the system's, and were built for the system's numpy, so that one must stay.
    if is_a_pi && [ "$role" = door ]; then numpy=$(pinned numpy); fi
    "$venv/bin/pip" install ${numpy:+"$numpy"} "${project}[$extras]"

    # facelatch setup needs onnx, which needs a newer numpy than Bookworm's, so it gets an environment of its own.
    # It tests the bundle and makes templates for the door, so it runs the door's very onnxruntime and OpenCV.
    runtime=$(pinned onnxruntime)
    opencv=$(pinned opencv-python-headless)
    "$python" -m venv --without-pip "$setup_venv"
    "$venv/bin/pip" --python "$setup_venv/bin/python" install "$runtime" "$opencv" "${project}[setup]"
    install -D -m 755 "$here/facelatch.sh" "$root/usr/local/bin/facelatch"
}

install_state() {
    id facelatch >/dev/null 2>&1 || useradd --system --no-create-home --shell /usr/sbin/nologin facelatch
    install -d -m 700 "$state"
    if [ ! -f "$config" ]; then
        if [ "$role" = door ]; then install -D -m 644 "$here/kiosk.toml" "$config"; else install -D -m 644 "$here/office.toml" "$config"; fi
        # Any other machine has a clock with a battery, and no Pi camera.
        is_a_pi || sed -i -e 's/^clock_set_file/# &/' -e 's/^source = "picamera"/source = 0/' "$config"
    fi
    [ -z "$trust" ] || "$venv/bin/facelatch" bundle trust "$trust" --state "$state"
    chown -R facelatch: "$state"
}

prepare_pi() {
    # A Pi boots with the memory cgroup off, and MemorySwapMax=0 then does nothing. Only the file's first line counts.
    if [ ! -s "$boot/cmdline.txt" ]; then
        warn "there is no $boot/cmdline.txt, so add cgroup_enable=memory to the kernel's options yourself"
    elif ! head -n 1 "$boot/cmdline.txt" | grep -qw cgroup_enable=memory; then
        sed -i '1s/[[:space:]]*$/ cgroup_enable=memory/' "$boot/cmdline.txt"
    fi
    [ "$role" = door ] || return 0
    install -m 644 "$here/config.txt" "$boot/facelatch.txt"
    grep -qx 'include facelatch.txt' "$boot/config.txt" || printf '\n[all]\ninclude facelatch.txt\n' >>"$boot/config.txt"
    install -d "$root/etc/systemd/system.conf.d"
    printf '[Manager]\nRuntimeWatchdogSec=14\n' >"$root/etc/systemd/system.conf.d/facelatch.conf"
}

install_service() {
    install -D -m 644 "$here/facelatch.service" "$units/facelatch.service"
    if [ "$role" = office ]; then
        install -D -m 644 "$here/office.conf" "$units/facelatch.service.d/office.conf"
        return
    fi
    rm -f "$units/facelatch.service.d/office.conf"
    # systemd refuses a unit that names a group which does not exist, and only Raspberry Pi OS has gpio.
    for group in video input gpio audio dialout; do groupadd --system --force "$group"; done
    # It can allow the service a kind of device only if its driver is loaded by then.
    install -d "$root/etc/modules-load.d"
    printf '%s\n' videodev snd usbserial cdc_acm >"$root/etc/modules-load.d/facelatch.conf"
    systemctl restart systemd-modules-load.service || warn "a driver could not be loaded, so reboot before you use a camera or a reader"
}

install_screen() {
    local slice port
    id facelatch-screen >/dev/null 2>&1 || useradd --system --create-home --groups video,render facelatch-screen
    # The browser holds the preview. Logging in moves it from its unit to its user's slice, so the limit goes there.
    slice=$units/user-$(id -u facelatch-screen).slice.d
    install -d "$slice"
    printf '[Slice]\nMemorySwapMax=0\n' >"$slice/facelatch.conf"
    port=$("$venv/bin/python" -c 'import sys, tomllib; print(tomllib.load(open(sys.argv[1], "rb")).get("screen", {}).get("port", 8080))' "$config")
    install -d "$root/etc/chromium/policies/managed"
    sed "s/@PORT@/$port/g" "$here/chromium-policy.json" >"$root/etc/chromium/policies/managed/facelatch.json"
    sed "s/@PORT@/$port/g" "$here/facelatch-screen.service" >"$units/facelatch-screen.service"
}

say_what_is_next() {
    local start="run sudo systemctl start facelatch"
    if is_a_pi || [ -n "$screen" ]; then start=reboot; fi
    if [ "$role" = office ]; then
        echo "Installed. Run sudo facelatch setup, and sudo facelatch password"
        echo "Then $start, and run: sudo facelatch doctor"
    else
        echo "Installed. A door with a relay or a panel is out of service until it has a bundle, so run: sudo facelatch setup"
        echo "Then set the camera and the lock in /etc/facelatch/kiosk.toml, $start, and run: sudo facelatch doctor"
    fi
}

check_machine
choose_role
install_packages
install_programs
install_state
if is_a_pi; then prepare_pi; fi
install_service
[ -z "$screen" ] || install_screen

systemctl daemon-reload
systemctl enable facelatch.service ${screen:+facelatch-screen.service}
systemctl try-restart facelatch.service
[ -z "$screen" ] || systemctl try-restart --no-block facelatch-screen.service
[ -z "$server" ] || "$here/install-server.sh" "$server"
say_what_is_next
