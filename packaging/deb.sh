# shellcheck shell=bash
# Makes the Debian package from the source archive. Sourced by scripts/package.

maintainer="${DEBFULLNAME:-The lapse contributors} <${DEBEMAIL:-nobody@lapse.invalid}>"

# Builds the sources in $1 with Debian's flags and layout, and installs them under $2. Shows the log only if that fails.
build_for_debian() (
    local sources=$1 root=$2 toolkit=${CUDAToolkit_ROOT:-$PWD/build/tools/cuda/targets/$(uname -m)-linux}

    cd "$sources" || exit
    # These flags also keep the name of this folder out of the files.
    CFLAGS="$(dpkg-buildflags --get CPPFLAGS) $(dpkg-buildflags --get CFLAGS) -g0 ${CFLAGS-}"
    FFLAGS="$(dpkg-buildflags --get FFLAGS) -g0"
    LDFLAGS="$(dpkg-buildflags --get LDFLAGS) -Wl,-z,now"
    export CFLAGS FFLAGS LDFLAGS
    if ! {
        cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_SKIP_INSTALL_RPATH=ON \
            -DLAPSE_EXAMPLES=OFF "-DCUDAToolkit_ROOT=$toolkit" &&
            cmake --build build --parallel "$(nproc)" && DESTDIR=$root cmake --install build
    } >build.log 2>&1; then
        tail -n 40 build.log >&2
        exit 1
    fi
    sed -n 's/^-- lapse: \(.*\): no /The package goes without: \1 /p' build.log >&2
)

# Puts what is under the current folder in the form and the places that Debian's policy asks for.
follow_policy() {
    local sources=$1 version=$2 manual=usr/share/doc/lapse

    find usr/bin usr/lib -type f \( -executable -o -name '*.so*' \) \
        -exec strip --strip-unneeded --remove-section=.comment {} +
    find usr/lib -name '*.a' -exec strip --strip-debug --remove-section=.comment --enable-deterministic-archives {} +
    find usr/lib -type f -name '*.so*' -exec chmod 644 {} +
    mv usr/share/zsh/{site-functions,vendor-completions}
    mv "$manual/LICENSE" "$manual/copyright"
    printf 'lapse (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' \
        "$version" "$version" "$maintainer" "$(date -uR -d "@$SOURCE_DATE_EPOCH")" >"$manual/changelog"
    gzip -9n "$manual/changelog" usr/share/man/man1/lapse.1
    install -Dm644 "$sources/packaging/lintian-overrides" usr/share/lintian/overrides/lapse
}

# Writes DEBIAN/, in the current folder, which is debian/lapse as dpkg's tools expect.
describe_package() {
    local sources=$1 version=$2 library name needed exports

    mkdir DEBIAN
    echo "activate-noawait ldconfig" >DEBIAN/triggers
    for library in usr/lib/*/liblapse*.so.?; do
        name=${library##*/}
        echo "${name%.so.*} ${name##*.} lapse (>= $version)"
    done >DEBIAN/shlibs
    find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums

    # An export that lacks its library says so, and the rest works. The adapters link to no runtime at all.
    mapfile -t needed < <(find "$PWD/usr" -type f \( -executable -o -name 'liblapse*.so*' \))
    mapfile -t exports < <(find "$PWD/usr" -name 'export-*.so')
    sed "s|@MAINTAINER@|${maintainer//&/\\&}|" "$sources/packaging/control" >../control
    gzip -dc usr/share/doc/lapse/changelog.gz >../changelog
    (cd ../.. && dpkg-shlibdeps --warnings=0 -xlapse "${needed[@]}" -dRecommends "${exports[@]}" &&
        dpkg-gencontrol -Pdebian/lapse)
}

make_deb() {
    local archive=$1 version=$2 work=$3
    local sources=$work/lapse-$version root=$work/debian/lapse deb

    if ! command -v dpkg >/dev/null; then
        echo "This is not Debian, so only the source archive was made; --source-only asks for no more" >&2
        return 1
    fi
    # shellcheck disable=SC2154 # from scripts/setup.sh
    need_packages "${build_packages[@]}" libopenmpi-dev libmpich-dev libpmix-dev libomp-dev
    deb=${archive%/*}/lapse_${version}_$(dpkg --print-architecture).deb
    tar -xf "$archive" -C "$work"
    build_for_debian "$sources" "$root"
    (
        cd "$root" || exit
        follow_policy "$sources" "$version"
        describe_package "$sources" "$version"
    )
    dpkg-deb --root-owner-group --build "$root" "$deb" >/dev/null
    echo "$deb"
}
