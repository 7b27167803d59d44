#!/bin/sh
# Runs the named checks, or all.
greet() { [ "$(sh greet.sh Ada)" = "Hello, Ada" ] || { echo "greet.sh printed: $(sh greet.sh Ada)"; exit 1; }; }
port() { grep -qx 'port = 8080' server.conf || { echo "server.conf lacks the line: port = 8080"; exit 1; }; }
for check in ${*:-greet port}; do $check; done
