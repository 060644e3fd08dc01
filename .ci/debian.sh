# shellcheck shell=bash
# Unpacks Debian packages of any suite and architecture into a folder, without installing them.

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)

unpack() {  # SUITE ARCHITECTURE FOLDER PACKAGE...
    local apt=$3.apt
    mkdir -p "$apt"/{lists/partial,cache/archives/partial,none} "$3/usr/lib"
    ln -sfn usr/lib "$3/lib"
    : >"$apt/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$apt/sources.list"
    local options=(-qq -o "APT::Architecture=$2" -o "APT::Architectures::=$2" -o "Dir::State::Lists=$apt/lists"
        -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt/cache" -o "Dir::Etc::SourceList=$apt/sources.list"
        -o "Dir::Etc::SourceParts=$apt/none" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --yes --download-only --no-install-recommends "${@:4}"
    for package in "$apt"/cache/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$3"
    done
    rm -r "$apt"
}
