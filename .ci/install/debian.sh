#!/usr/bin/env bash
# Chromium drives the editor, and PostgreSQL is a source. One script has both, as apt runs one install at a time.
set -euo pipefail
if command -v chromium >/dev/null && compgen -G '/usr/lib/postgresql/15/bin/postgres' >/dev/null; then exit; fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium postgresql-15 >/dev/null
