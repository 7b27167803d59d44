#!/bin/sh
# Installs the official Python MCP SDK for the tests, and links it at bin/mcp-python.
set -eu
cd "$(dirname "$0")"

# Named after the pins, and outside the checkout, so that new pins install themselves and a new clone need not.
venv="$(go env GOPATH | cut -d: -f1)/errand-tools/mcp-python-$(cksum <requirements.txt | cut -d' ' -f1)"

find_python() {
	for python in python3 python3.14 python3.13 python3.12 python3.11; do
		"$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
	done
	return 1
}

if ! [ -f "$venv/installed" ] || ! [ -x "$venv/bin/python" ]; then
	if ! find_python; then
		sudo=
		[ "$(id -u)" = 0 ] || sudo=sudo
		if command -v apt-get >/dev/null; then $sudo apt-get update && $sudo apt-get install -y python3-venv
		elif command -v dnf >/dev/null; then $sudo dnf install -y python3
		elif command -v apk >/dev/null; then $sudo apk add python3
		fi
		find_python || { echo "the MCP tests need Python 3.11 or later with venv; install it" >&2; exit 1; }
	fi
	"$python" -m venv --clear "$venv"
	"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement requirements.txt
	touch "$venv/installed"
fi
mkdir -p ../../../bin
ln -sfn "$venv" ../../../bin/mcp-python
