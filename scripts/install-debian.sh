#!/bin/sh
# Installs Debian packages where that needs no password, and fails quietly elsewhere.
command -v apt-get >/dev/null || exit 1
if [ "$(id -u)" = 0 ]; then as_root=env; else as_root="sudo --non-interactive env"; fi
$as_root true 2>/dev/null || exit 1
$as_root apt-get update -qq
$as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
