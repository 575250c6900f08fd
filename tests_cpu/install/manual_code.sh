#!/usr/bin/env bash
# manual_code.sh LANGUAGE [PAGE...]: prints the code of those pages, or of the README.
language=$1
shift
(($# > 0)) || set -- "$(dirname "$0")/../../README.md"
awk -v opening="\`\`\`$language" '/^```/ { inside = $0 == opening; next } inside' "$@"
