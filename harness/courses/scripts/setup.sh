#!/usr/bin/env bash
# Builds the autograder: Python, harness, and the package versions of the machine that made this zip.
set -euo pipefail
umask 022
export DEBIAN_FRONTEND=noninteractive

root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
if [ ! -f "$root/source/python-version" ] || [ -k "$root" ]; then
    echo "Unzip autograder.zip into NEW/source, where NEW is a folder for it alone." >&2
    exit 2
fi
source="$root/source"
version=$(cat "$source/python-version")
chmod go= "$source"

needed=()
for package in $(cat "$source/apt-packages"); do
    dpkg -s "$package" > /dev/null 2>&1 || needed+=("$package")
done
if [ ${#needed[@]} -gt 0 ]; then
    apt-get update
    apt-get install --yes --no-install-recommends "${needed[@]}"
fi

# Gradescope's base image may have an older Python. Everything goes under $root, since the user
# that runs entries cannot look into root's home.
if ! "python$version" -m venv --clear "$root/environment" 2> /dev/null; then
    if ! python3 -m pip --version > /dev/null 2>&1; then
        apt-get update
        apt-get install --yes python3-pip
    fi
    python3 -m pip install --quiet --target "$root/uv" uv
    UV_PYTHON_INSTALL_DIR="$root/python" "$root/uv/bin/uv" venv --clear --seed \
        --python "$version" "$root/environment"
fi
"$root/environment/bin/python" -m pip install --quiet --no-cache-dir \
    --constraint "$source/constraints.txt" --requirement "$source/requirements.txt" "$source"/*.whl
