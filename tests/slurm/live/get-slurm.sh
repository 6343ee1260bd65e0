#!/usr/bin/env bash
# Unpacks Debian 13's Slurm, munge and MariaDB into a folder, and installs nothing: get-slurm.sh PREFIX
# They bring their own C library, so they run on an older Debian too.
set -euo pipefail
mkdir -p "${1:?usage: get-slurm.sh PREFIX}"
p=$(cd "$1" && pwd)
[[ -e $p/done ]] && exit

mirror=${MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | awk '!/security/ && !found++')}
mkdir -p "$p"/apt/{lists/partial,archives/partial,none} "$p/bin"
: >"$p/apt/status"
apt=(apt-get -qq -o Dir::State::Lists="$p/apt/lists" -o Dir::State::status="$p/apt/status" -o Dir::Cache="$p/apt"
    -o Dir::Etc::SourceList="$p/apt/sources.list" -o Dir::Etc::SourceParts="$p/apt/none" -o APT::Sandbox::User="$(id -un)")
use_suite() {
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$p/apt/sources.list"
    "${apt[@]}" update
}

use_suite trixie
"${apt[@]}" install -y --download-only --no-install-recommends \
    slurmctld slurmd slurmdbd slurm-client munge mariadb-server-core iproute2 patchelf
for deb in "$p"/apt/archives/*.deb; do dpkg -x "$deb" "$p/root"; done
# slurmdbd 24.11 fails its first query with the client library of MariaDB 11.8.
use_suite bookworm
(cd "$p/apt" && "${apt[@]}" download libmariadb3 && dpkg -x libmariadb3_*.deb "$p/root")

arch=$(uname -m)-linux-gnu
libs=$p/root/usr/lib/$arch/slurm-wlm:$p/root/usr/lib/$arch:$p/root/lib/$arch
loader=$(find "$p/root" -type f -name 'ld-linux*' -print -quit)
patchelf=("$loader" --library-path "$libs" "$p/root/usr/bin/patchelf")
for name in slurmctld slurmd slurmstepd slurmdbd munged mariadbd ip sacctmgr sbatch scancel scontrol sinfo squeue srun; do
    for file in "$p"/root/usr/{sbin,bin}/"$name"{-wlm,}; do
        [[ -f $file && ! -L $file ]] && cp "$file" "$p/bin/$name" && break
    done
    "${patchelf[@]}" --set-interpreter "$loader" "$p/bin/$name"
    "${patchelf[@]}" --force-rpath --set-rpath "$libs" "$p/bin/$name"
done
ln -sfn "$p/root/usr/lib/$arch/slurm-wlm" "$p/plugins"
rm -r "$p/apt"
touch "$p/done"
