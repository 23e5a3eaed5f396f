#!/usr/bin/env bash
# Installs pinned tools into .tools/: programs in bin/, providers in the mirror providers/.
#
# usage: install-tools.sh [terraform|tofu|cdktf|providers|golangci-lint|apidiff|actionlint|postgres|minio|bindings]...
#
# Each tool is prepared in a staging folder and renamed to pkg/NAME-VERSION when
# it is whole, so an interrupted run leaves nothing that a later run would trust.
set -euo pipefail
shopt -s nullglob

CDKTF=0.21.0
TOFU=1.11.5
GOOGLE_PROVIDER=7.33.0
NULL_PROVIDER=3.3.0
OPENSTACK_PROVIDER=3.4.0
GOLANGCI_LINT=2.12.2
APIDIFF=0.0.0-20261211212107-2c960c75c82f
ACTIONLINT=1.7.12
POSTGRES=18
MINIO=2025.01.20.14.49.07
GOOGLE_BINDINGS=16.12.1

die() {
	echo "install-tools: $*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null; }

has go || die "Go is not on PATH; get it from https://go.dev/dl/"
platform=$(go env GOHOSTOS)_$(go env GOHOSTARCH)
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$root/.tools/bin" "$root/.tools/pkg"
tools=$(cd "$root/.tools" && pwd -P)
PATH=$PATH:$tools/bin
export CHECKPOINT_DISABLE=1

stage=
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' INT TERM

# package NAME VERSION SOURCE... makes pkg/NAME-VERSION from the first source that works.
# A source is a function and its arguments. It runs in the staging folder and fills out/.
package() {
	local name=$1 version=$2 source log=
	shift 2
	[ ! -d "$tools/pkg/$name-$version" ] || return 0
	echo "installing $name $version"
	for source in "$@"; do
		stage=$(mktemp -d "$tools/stage.XXXXXX")
		mkdir "$stage/out"
		if log+=$(cd "$stage" && echo && $source 2>&1); then
			mv "$stage/out" "$tools/pkg/$name-$version"
			rm -rf "$stage"
			return
		fi
		rm -rf "$stage"
	done
	die "could not install $name $version:$log"
}

# from_conda SPEC FILE: the programs taken from conda-forge need nothing else of their prefix.
from_conda() {
	local conda
	for conda in micromamba mamba conda; do
		has $conda || continue
		$conda create --yes --quiet --no-deps --override-channels -c conda-forge -p "$PWD/env" "$1" &&
			find env -type f -name "$2*" -perm -u+x -exec cp {} "out/$2" \; && [ -x "out/$2" ]
		return
	done
	return 1
}

# conda_postgres PREFIX: the server has its prefix built in, so it cannot be staged. A mark says that it is whole.
conda_postgres() {
	local conda
	[ ! -e "$1/whole" ] || return 0
	for conda in micromamba mamba conda; do
		has $conda || continue
		echo "installing postgres $POSTGRES"
		rm -rf "$1"
		$conda create --yes --quiet --override-channels -c conda-forge -p "$1" "postgresql=$POSTGRES" >/dev/null && touch "$1/whole"
		return
	done
	return 1
}

# system_postgres prints the prefix of the machine's own server, which Debian keeps off the PATH.
system_postgres() {
	local initdb
	for initdb in /usr/lib/postgresql/*/bin/initdb $(command -v initdb); do
		dirname "$(dirname "$(readlink -f "$initdb")")"
		return
	done
	return 1
}

from_go() { GOBIN=$PWD/out go install "$1"; }

# from_registry NAMESPACE NAME VERSION
from_registry() {
	local terraform
	terraform=$(command -v terraform || command -v tofu) || return
	printf '{"terraform": {"required_providers": {"%s": {"source": "%s/%s", "version": "%s"}}}}' "$2" "$@" >main.tf.json
	"$terraform" init -input=false -no-color &&
		cp .terraform/providers/*/"$1/$2/$3/$platform/terraform-provider-$2"* "out/terraform-provider-$2"
}

from_tofu_release() {
	local base=https://github.com/opentofu/opentofu/releases/download/v$TOFU archive=tofu_${TOFU}_$platform.tar.gz sum=sha256sum
	has $sum || sum="shasum -a 256"
	curl -fsSL -O "$base/$archive" -O "$base/tofu_${TOFU}_SHA256SUMS" &&
		grep " $archive\$" "tofu_${TOFU}_SHA256SUMS" | $sum -c - &&
		tar -xzf "$archive" -C out tofu
}

# The CLI ships its terminal library prebuilt for Linux with Node 20 and 22; elsewhere it has to be built.
from_npm() {
	local pty=@cdktf/node-pty-prebuilt-multiarch
	cd out && echo '{"private": true}' >package.json &&
		npm install --ignore-scripts --no-audit --no-fund --loglevel=error --save-exact "cdktf-cli@$CDKTF" || return
	node -e "require('$pty')" 2>/dev/null || npm rebuild $pty || {
		echo "The cdktf CLI does not run on Node $(node --version). Use Node 20 or 22."
		return 1
	}
}

# What the benchmarks compare with: the Google provider's generated bindings for JavaScript.
bindings_from_npm() {
	cd out && echo '{"private": true}' >package.json &&
		npm install --ignore-scripts --no-audit --no-fund --loglevel=error --save-exact \
			"cdktf@$CDKTF" constructs@10.4.2 "@cdktf/provider-google@$GOOGLE_BINDINGS"
}

# program NAME VERSION [PATH] links a package's program into bin/.
program() {
	local target=../pkg/$1-$2/${3:-$1}
	[ "$(readlink "$tools/bin/$1")" = "$target" ] || ln -sfn "$target" "$tools/bin/$1"
}

# provider NAMESPACE NAME VERSION SOURCE: Terraform and OpenTofu each look under their own registry's name.
provider() {
	local registry dir file=terraform-provider-$2
	package "$file" "$3" "$4" "from_registry $1 $2 $3"
	for registry in registry.terraform.io registry.opentofu.org; do
		dir=$tools/providers/$registry/$1/$2/$3/$platform
		mkdir -p "$dir"
		[ -e "$dir/${file}_v$3" ] || ln "$tools/pkg/$file-$3/$file" "$dir/${file}_v$3"
	done
}

install() {
	case $1 in
	terraform)
		has terraform || has tofu || install tofu
		;;
	tofu)
		package tofu $TOFU "from_conda opentofu=$TOFU tofu" from_tofu_release
		program tofu $TOFU
		;;
	cdktf)
		has npm || die "Node and npm are not on PATH; get Node 20 or 22 from https://nodejs.org/"
		package cdktf $CDKTF from_npm
		program cdktf $CDKTF node_modules/.bin/cdktf
		;;
	providers)
		install terraform
		provider hashicorp google $GOOGLE_PROVIDER \
			"from_conda terraform-provider-google=$GOOGLE_PROVIDER terraform-provider-google"
		provider hashicorp null $NULL_PROVIDER \
			"from_conda terraform-provider-null=$NULL_PROVIDER terraform-provider-null"
		provider terraform-provider-openstack openstack $OPENSTACK_PROVIDER \
			"from_go github.com/terraform-provider-openstack/terraform-provider-openstack/v3@v$OPENSTACK_PROVIDER"
		;;
	golangci-lint)
		package golangci-lint $GOLANGCI_LINT "from_conda golangci-lint=$GOLANGCI_LINT golangci-lint" \
			"from_go github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$GOLANGCI_LINT"
		program golangci-lint $GOLANGCI_LINT
		;;
	apidiff)
		package apidiff $APIDIFF "from_go golang.org/x/exp/cmd/apidiff@v$APIDIFF"
		program apidiff $APIDIFF
		;;
	actionlint)
		package actionlint $ACTIONLINT "from_conda actionlint=$ACTIONLINT actionlint" \
			"from_go github.com/rhysd/actionlint/cmd/actionlint@v$ACTIONLINT"
		program actionlint $ACTIONLINT
		;;
	postgres)
		local prefix
		if prefix=$(system_postgres); then
			ln -sfn "$prefix" "$tools/postgres"
		elif conda_postgres "$tools/pkg/postgres-$POSTGRES"; then
			ln -sfn pkg/postgres-$POSTGRES "$tools/postgres"
		else
			rm -f "$tools/postgres"
			echo "install-tools: there is no PostgreSQL, so its scenario will be skipped" >&2
		fi
		;;
	minio)
		if has micromamba || has mamba || has conda; then
			package minio $MINIO "from_conda minio-server=$MINIO minio"
			program minio $MINIO
		else
			echo "install-tools: there is no micromamba, mamba or conda to install MinIO with, so the s3 scenario will be skipped" >&2
		fi
		;;
	bindings)
		package bindings $GOOGLE_BINDINGS bindings_from_npm
		ln -sfn pkg/bindings-$GOOGLE_BINDINGS "$tools/bindings"
		;;
	*) die "unknown tool $1" ;;
	esac
}

[ $# -gt 0 ] || set -- tofu cdktf providers golangci-lint apidiff actionlint postgres minio
for tool in "$@"; do
	install "$tool"
done
