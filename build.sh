#!/usr/bin/env bash
# Builds, serves, tests or benchmarks pixlift. `./build.sh --help` lists the commands.
set -euo pipefail
cd "$(dirname "$0")"

if ! python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
  echo "build.sh needs python3, 3.11 or later, with its venv module (Debian: python3-venv)." >&2
  exit 1
fi
exec python3 -m tools.bootstrap "$@"
