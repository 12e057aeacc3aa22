# shellcheck shell=bash
# Gets the Debian packages that the scripts need, and builds. Sourced by the scripts beside it.

build_packages=(build-essential cmake ninja-build gfortran pkg-config libncurses-dev libmicrohttpd-dev libdw-dev
    zlib1g-dev libsqlite3-dev libotf2-trace-dev)
trilinos_packages=(libtrilinos-{tpetra,belos,teuchos,kokkos,kokkos-kernels,epetra}-dev libopenmpi-dev openmpi-bin)
mpi_packages=(libmpich-dev mpich libpmix-dev lammps lammps-examples)
check_packages=(cmark-gfm clang clang-format clang-tidy libclang-rt-dev libcmocka-dev python3-pytest flake8 mypy shellcheck
    locales util-linux tmux protobuf-compiler libomp-dev mesa-vulkan-drivers sqlite3 otf2-tools libxml2-utils chromium
    abigail-tools mandoc zsh fish bash-completion git dpkg-dev)
peer_packages=(uftrace duktape-dev liblz4-dev liblttng-ust-dev babeltrace2 liblttng-ctl0 libpopt0 libkmod2 libxml2)
if [[ $(uname -m) == x86_64 ]]; then
    check_packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user libc6-dev-i386 "lib32gcc-$(gcc -dumpversion 2>/dev/null || echo 12)-dev")
fi

need_packages() {
    local missing=() as_root=() package

    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so make sure yourself that you have the likes of: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing Debian packages: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" \
        >/dev/null
}

# For a package whose installation would start a server. Its programs, of which $2 is one, go to build/tools/usr/bin.
need_unpacked() {
    if command -v "$2" >/dev/null || [[ -e build/tools/usr/bin/$2 ]] || ! command -v apt-get >/dev/null; then
        return 0
    fi
    echo "Unpacking the Debian package $1 into build/tools" >&2
    mkdir -p build/tools
    (cd build/tools && apt-get download -qq "$1" 2> >(grep -v unsandboxed >&2) && dpkg -x "$1"_*.deb . && rm "$1"_*.deb)
}

# The readers of exported files, the driver of Chromium, and the linter and the type checker for JavaScript.
need_npm_packages() {
    local packages=(@paulirish/trace_engine@0.0.71 speedscope@1.25.0 pprof-format@2.4.0 playwright-core@1.66.1 eslint@9
        @eslint/js@9 globals@14 typescript@5.9.3) package complete=1

    for package in "${packages[@]}"; do
        [[ -e build/tools/node_modules/${package%@*} ]] || complete=0
    done
    ((complete)) && return 0
    command -v npm >/dev/null || need_packages nodejs npm
    echo "Installing npm packages into build/tools: ${packages[*]}" >&2
    npm install --silent --no-audit --no-fund --ignore-scripts --prefix build/tools "${packages[@]}"
}

# Makes the environment build/tools/$1 from conda-forge, for what Debian lacks. What needs it is skipped without it.
need_conda_packages() {
    local prefix=$PWD/build/tools/$1 installer
    shift

    [[ -e $prefix/complete ]] && return 0
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Going on without $*: that takes micromamba, mamba or conda" >&2
        return 0
    fi
    echo "Installing from conda-forge into build/tools: $*" >&2
    rm -rf "$prefix"
    "$installer" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
    touch "$prefix/complete"
}

# NVIDIA's headers, and the newest and the oldest llama.cpp on offer.
need_runtimes() {
    [[ $(uname -m) == x86_64 ]] || return 0
    need_conda_packages cuda cuda-{nvtx,cupti,nvml}-dev=12.9.79 cuda-{cudart,crt}-dev_linux-64=12.9
    need_conda_packages llama-9222 'llama.cpp=9222=cpu_mkl*'
    need_conda_packages llama-5649 'llama.cpp=5649=cpu_mkl*'
}

need_demo_packages() {
    need_packages "${build_packages[@]}" "${trilinos_packages[@]}"
}

need_bench_packages() {
    need_packages "${build_packages[@]}" "${trilinos_packages[@]}" "${mpi_packages[@]}" "${peer_packages[@]}" chromium
    need_unpacked lttng-tools lttng
    need_npm_packages
    need_runtimes
    [[ $(uname -m) != x86_64 ]] || need_conda_packages tracy tracy-profiler-client=0.13.1
}

# apt uses one core, so the other installers run beside it.
need_test_packages() {
    local others

    {
        need_runtimes
        [[ $(uname -m) != x86_64 ]] || tests/cross/get-libraries
        ! command -v npm >/dev/null || need_npm_packages
    } &
    others=$!
    need_packages "${build_packages[@]}" "${trilinos_packages[@]}" "${mpi_packages[@]}" "${check_packages[@]}"
    need_unpacked prometheus prometheus
    wait "$others"
    need_npm_packages
}

# Shows the output of a build only if it fails.
build_preset() {
    local log

    echo "Building build/$1" >&2
    if ! log=$(cmake --preset "$1" 2>&1 && cmake --build --preset "$1" --parallel "$(nproc)" 2>&1); then
        echo "$log" >&2
        return 1
    fi
}
