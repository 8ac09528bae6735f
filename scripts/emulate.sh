#!/usr/bin/env bash
# Run this checkout's Python as on another platform, from Debian on x86-64.
#
#   scripts/emulate.sh windows FOLDER                    the tests, under Wine
#   scripts/emulate.sh arm FOLDER                        the tests, on emulated 64-bit Arm
#   scripts/emulate.sh arm FOLDER -m quantize --help     any other arguments for Python
#
# FOLDER keeps the environments, which the first run makes. It needs micromamba and
#   apt-get install --no-install-recommends wine wine64 qemu-user libc6-arm64-cross libstdc++6-arm64-cross
set -euo pipefail

PYTHON_VERSION=3.12
project=$(realpath "$(dirname "$0")/..")
if [ $# -lt 2 ] || [[ $1 != windows && $1 != arm ]]; then
    echo "Usage: $0 windows|arm FOLDER [ARGUMENTS FOR PYTHON]" >&2
    exit 2
fi
platform=$1
home=$(realpath -m "$2")/$platform
shift 2
[ $# -gt 0 ] || { cd "$project" && set -- -m pytest; }

# OpenBLAS's kernels for newer processors crash under emulation.
export OPENBLAS_CORETYPE=Nehalem
export NUMBA_CACHE_DIR=$home/kernels
unset PYTHONDONTWRITEBYTECODE # Every start would compile the libraries again.

make_python() {
    [ -d "$home/python" ] ||
        micromamba create -q -y -p "$home/python" --platform "$1" -c conda-forge "python=$PYTHON_VERSION"
}

install_libraries() {
    # An older pip would pass over releases that the Python that runs it is too old for.
    python3 -m venv --upgrade-deps "$home/pip" >/dev/null
    "$home/pip/bin/pip" install -q --no-compile --upgrade --target "$libraries" \
        --python-version "$PYTHON_VERSION" --only-binary :all: "${project}[test]" "$@"
    rm -r "$libraries/quantize" # The checkout is what runs.
}

windows_path() { echo "Z:${1//\//\\}"; }

if [ "$platform" = windows ]; then
    export WINEPREFIX=$home/wine WINEDEBUG=-all LC_ALL=${LC_ALL:-C.UTF-8}
    libraries=$home/python/Lib/site-packages
    if [ ! -e "$home/ready" ]; then
        make_python win-64
        rm -f "$home/python/DLLs/_wmi.pyd" # It crashes Wine 8, and Python does without.
        # pip reads markers for this machine, so it misses what only Windows needs.
        install_libraries --platform win_amd64 colorama tzdata
        # Wine 8 lacks this call, and shutil does without.
        echo 'import _winapi; vars(_winapi).pop("CopyFile2", None)' >"$libraries/wine.pth"
        wine winecfg -v win10
        touch "$home/ready"
    fi
    WINEPATH="$(windows_path "$home/python");$(windows_path "$home/python/Library/bin")"
    PYTHONPATH=$(windows_path "$project")
    NUMBA_CACHE_DIR=$(windows_path "$NUMBA_CACHE_DIR")
    # Python's own C library, and no debugger to wait for after a crash.
    export WINEPATH PYTHONPATH WINEDLLOVERRIDES='ucrtbase=n,b;winedbg.exe=d'
    # Python cannot start on a file that Linux opened for it, but it can on a pipe.
    wine "$home/python/python.exe" "$@" </dev/null 2> >(cat >&2) | cat
else
    libraries=$home/python/lib/python$PYTHON_VERSION/site-packages
    if [ ! -e "$home/ready" ]; then
        CONDA_OVERRIDE_GLIBC=2.36 make_python linux-aarch64
        install_libraries --platform=manylinux{_2_28,_2_27,_2_26,_2_24,2014}_aarch64
        touch "$home/ready"
    fi
    # Tests start `sys.executable`, which must lead through the emulator too.
    python=$home/python/bin/emulated
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nexec qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu -0 "$0" "${0%%/*}/python%s" "$@"\n' \
        "$PYTHON_VERSION" >"$python"
    chmod +x "$python"
    PYTHONPATH=$project exec "$python" "$@"
fi
