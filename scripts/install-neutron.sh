#!/usr/bin/env bash
# Unpacks Neutron, its FWaaS plugin and the programs that its agent runs, with the
# Python and the C library they were built for, into a folder. Nothing is installed
# on the system and no package script runs, so it needs no root and starts no service.
#
# usage: install-neutron.sh DIR
#
# Exits with 75 when the packages cannot be had on this machine.
set -euo pipefail

# No stable Debian release has the FWaaS plugin yet.
suite=forky
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

mkdir -p "${1:?usage: install-neutron.sh DIR}"
dir=$(cd "$1" && pwd)
[ -d "$dir/root/wrappers" ] && exit 0

work=$(mktemp -d "$dir/unpacking.XXXXXX")
trap 'rm -rf "$work"' EXIT
chmod 755 "$work" # Run by root, apt downloads as another user.

unavailable() {
	echo "install-neutron: $*" >&2
	exit 75
}

command -v apt-get >/dev/null || unavailable "this machine has no apt-get"
[ -r "$keyring" ] || unavailable "$keyring is missing; install debian-archive-keyring"
# shellcheck disable=SC2016 # apt-get expands the field itself.
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | grep -v security | grep -m1 debian || true)}
[ -n "$mirror" ] || unavailable "apt knows no Debian mirror; set DEBIAN_MIRROR"

# An empty status file makes apt fetch every dependency, down to libc.
mkdir -p "$work"/{lists/partial,cache/archives/partial,none,root}
touch "$work/status"
echo "deb [signed-by=$keyring] $mirror $suite main" >"$work/sources.list"
apt=(apt-get -qq
	-o "Dir::Etc::SourceList=$work/sources.list"
	-o "Dir::Etc::SourceParts=$work/none"
	-o "Dir::State::Lists=$work/lists"
	-o "Dir::State::Status=$work/status"
	-o "Dir::Cache=$work/cache"
	-o Acquire::Languages=none
	-o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false
	-o Debug::NoLocking=true)

echo "Unpacking Neutron from Debian $suite into $dir (about 450 MB)" >&2
"${apt[@]}" update --error-on=any || unavailable "cannot read Debian $suite from $mirror"
"${apt[@]}" install --yes --download-only --no-install-recommends python3-neutron-fwaas iproute2 iptables conntrack ||
	unavailable "cannot download python3-neutron-fwaas from Debian $suite"
for deb in "$work"/cache/archives/*.deb; do
	dpkg-deb --extract "$deb" "$work/root"
done

# wrap NAME PROGRAM makes a command that runs an unpacked program on the unpacked libraries.
wrap() {
	cat >"$work/root/wrappers/$1" <<-EOF
		#!/bin/sh
		usr=\${0%/*}/../usr
		export XTABLES_LIBDIR="\$usr/${loader%/*}/xtables"
		exec "\$usr/$loader" --library-path "\$usr/${loader%/*}" --argv0 $1 "\$usr/$2" "\$@"
	EOF
	chmod +x "$work/root/wrappers/$1"
}

loader=$(cd "$work/root/usr" && echo lib/*-linux-gnu/ld-linux-*.so.?)
mkdir "$work/root/wrappers"
wrap ip bin/ip
wrap conntrack sbin/conntrack
for name in ip{,6}tables{,-save,-restore}; do
	wrap "$name" sbin/xtables-nft-multi
done

# The folder appears whole or not at all.
rm -rf "$dir/root"
mv -T "$work/root" "$dir/root"
