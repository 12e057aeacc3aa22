# shellcheck shell=bash
# Makes the source archive of the current folder. Sourced by scripts/package.

is_checkout() {
    [[ -e .git ]] && git rev-parse HEAD >/dev/null 2>&1
}

# An archive gives all its files one date, so any of them carries it on.
source_date() {
    if is_checkout; then git log -1 --format=%ct; else stat -c %Y LICENSE; fi
}

# The files as they are now, committed or not, less what .gitignore names.
list_sources() {
    local file

    if is_checkout; then
        git ls-files -z --cached --others --exclude-standard
    else
        find . \( -path ./build -o -name .git -o -name __pycache__ -o -name '.*_cache' \) -prune -o \
            ! -type d \( ! -name '*.lapse' -o -path './tests/data/*' \) -printf '%P\0'
    fi | while IFS= read -r -d '' file; do
        # Not what was deleted, an earlier package, or a build tree in the source tree.
        if [[ -f $file && $file != lapse[-_][0-9]* && $file != */lapse[-_][0-9]* && ! -e ${file%%/*}/CMakeCache.txt ]]; then
            printf '%s\0' "$file"
        fi
    done | LC_ALL=C sort -zu
}

make_archive() {
    local archive=$1 work=$2 folder

    if is_checkout && [[ $(git --no-optional-locks status --porcelain) ]]; then
        echo "The archive includes the changes and the new files that are not committed" >&2
    fi
    list_sources >"$work/sources"
    folder=$(basename "$archive" .tar.gz)
    tar --create --null --files-from "$work/sources" --transform "s,^,$folder/,S" \
        --owner 0 --group 0 --numeric-owner --mode u+w,go=rX --mtime "@$SOURCE_DATE_EPOCH" | gzip -n >"$archive"
    echo "$archive"
}
