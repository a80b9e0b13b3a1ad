#!/usr/bin/env bash
# Installs the benchmark's origin, database and peers. Run as root on Debian, with micromamba on the PATH.
set -euo pipefail

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nginx postgresql squid-openssl util-linux
micromamba create -y -q -p "$HOME/.cache/crabtrap-bench" -c conda-forge mitmproxy
