#!/bin/sh
# Installs stet-bench's peers into .tools/: the MCP reference filesystem server,
# fff, ripgrep and fd. It does nothing for those that are already there.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
tools=$(cd "$here/../.." && pwd)/.tools

fail() {
	echo "setup.sh: $1" >&2
	exit 1
}

install_node_peers() {
	mkdir -p "$tools/peers"
	cp "$here/peers/fff.mjs" "$here/peers/package.json" "$here/peers/package-lock.json" "$tools/peers/"
	cmp -s "$here/peers/package-lock.json" "$tools/peers/installed-lock.json" && return
	command -v npm >/dev/null || fail "npm is needed: install Node.js 20 or later"
	(cd "$tools/peers" && npm ci --no-audit --no-fund)
	cp "$here/peers/package-lock.json" "$tools/peers/installed-lock.json"
}

# stet-bench takes rg and fd from .tools/conda/bin, or else from PATH.
install_search_peers() {
	[ -x "$tools/conda/bin/rg" ] && [ -x "$tools/conda/bin/fd" ] && return
	if command -v micromamba >/dev/null; then
		micromamba create -y -q -p "$tools/conda" -c conda-forge 'ripgrep=15' 'fd-find=10'
	elif ! command -v rg >/dev/null || ! command -v fd >/dev/null; then
		fail "ripgrep and fd are needed: put rg and fd on PATH, or install micromamba"
	fi
}

install_node_peers
install_search_peers
