# shellcheck shell=bash
# Fetches and unpacks Debian packages of any suite and architecture, without installing them.

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)

fetch() {  # SUITE ARCHITECTURE FOLDER PACKAGE...: with all that they depend on
    local apt=$3.apt
    mkdir -p "$apt"/{lists/partial,cache/archives/partial,none} "$3"
    : >"$apt/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$apt/sources.list"
    local options=(-qq -o "APT::Architecture=$2" -o "APT::Architectures::=$2" -o "Dir::State::Lists=$apt/lists"
        -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt/cache" -o "Dir::Etc::SourceList=$apt/sources.list"
        -o "Dir::Etc::SourceParts=$apt/none" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --yes --download-only --no-install-recommends "${@:4}"
    mv "$apt"/cache/archives/*.deb "$3"
    rm -r "$apt"
}

extract() {  # FOLDER DEB...
    mkdir -p "$1/usr/lib"
    ln -sfn usr/lib "$1/lib"
    for package in "${@:2}"; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$1"
    done
}

unpack() {  # SUITE ARCHITECTURE FOLDER PACKAGE...
    fetch "$1" "$2" "$3.debs" "${@:4}"
    extract "$3" "$3.debs"/*.deb
    rm -r "$3.debs"
}
