#!/usr/bin/env bash
# Prints the README's code in language $1.
awk -v opening="\`\`\`$1" '/^```/ { inside = $0 == opening; next } inside' "$(dirname "$0")/../../README.md"
