#!/bin/sh
# Finds or installs the Temporal CLI for the tests, and links it at bin/temporal.
set -eu
cd "$(dirname "$0")/../.."

prefix="$(go env GOPATH | cut -d: -f1)/errand-tools/temporal"
has() { command -v "$1" >/dev/null; }

if ! has temporal && ! [ -x "$prefix/bin/temporal" ]; then
	if has brew; then brew install temporal
	elif has micromamba; then micromamba create -q -y -p "$prefix" -c conda-forge temporalio-cli
	elif has mamba; then mamba create -q -y -p "$prefix" -c conda-forge temporalio-cli
	elif has conda; then conda create -q -y -p "$prefix" --override-channels -c conda-forge temporalio-cli
	else echo "the cluster's tests need the Temporal CLI; put temporal on PATH, or install Homebrew or micromamba" >&2; exit 1; fi
fi
mkdir -p bin
ln -sfn "$(command -v temporal || echo "$prefix/bin/temporal")" bin/temporal
