# shellcheck shell=bash
# For checks of modules from another version of ptap. It follows lib.sh.

# copy_ptap FOLDER: a ptap that finds none of its files, as in the package ptap-runtime.
copy_ptap() {
    mkdir -p "$1" && cp "$PTAP" "$1/ptap" && echo . >"$1/ptap.uninstalled"
}

# Sets $OTHER_PTAP to a whole ptap that differs from this one only in the version of its modules.
# shellcheck disable=SC2154,SC2034 # lib.sh sets these, and the checks read that.
make_other_ptap() {
    local folder=$scratch/.other
    copy_ptap "$folder"
    sed -i "s/$("$PTAP" -V | sed -n 's/^modules: //p')/0123456789abcdef/" "$folder/ptap"
    echo "$top" >"$folder/ptap.uninstalled"
    ln -s "${PTAP%/*}/runtime" "$folder/runtime"
    OTHER_PTAP=$folder/ptap
}
