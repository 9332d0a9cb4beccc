#!/bin/sh
# Shows one edit being proposed, approved and committed, in a temporary directory.
# On a terminal you decide. Otherwise the script approves.
#
#     demo.sh [PATH_TO_STET]
set -eu

program=$(command -v "${1:-${STET:-stet}}") || {
	echo "demo.sh: stet was not found. Run 'make demo', or give its path." >&2
	exit 1
}
case $program in /*) ;; *) program=$PWD/$program ;; esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM HUP
mkdir "$scratch/home" "$scratch/project"
cd "$scratch/project"

# A home of its own keeps the demo apart from your settings, history and editors.
stet() { env -u STET_SOCKET -u XDG_CONFIG_HOME -u XDG_STATE_HOME HOME="$scratch/home" "$program" "$@"; }
say() { printf '\n== %s\n' "$1"; }
propose() { stet call patch_file path=prices.py 'old_text=total + percent' 'new_text=total * (1 + percent / 100)' --text "$@"; }

cat >prices.py <<'PYTHON'
def with_tax(prices, percent):
    total = sum(prices)
    return total + percent
PYTHON

say "An assistant searches the project. Reading needs no approval."
stet call search_text query=percent --text

say "It proposes a fix. Nothing is written until someone approves."
if [ -t 0 ] && [ -t 2 ]; then
	propose || true
else
	propose 2>&1 || [ $? -eq 3 ]
	say "No one is at a terminal, so the script approves with --yes."
	propose --yes
fi

say "The file on disk:"
cat prices.py

say "The history, from which 'stet undo' takes a change back:"
stet history --text
