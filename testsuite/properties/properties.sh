# shellcheck shell=bash
# What the property checks share. A model is a program that does what the script should, in plain C.
# shellcheck source=testsuite/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

model() {
    build "$1" -I"$here" <"$here/$1.c"
}

# same_as_expected: ./got is ./expected. If not, the first differences are shown.
same_as_expected() {
    [[ -s expected ]] && cmp -s expected got && return
    diff expected got | head -n 12 | cut -c 1-200
    return 1
}

# traced_as_expected COMMAND WORD...: ptap prints what the command writes to ./expected, and no more.
traced_as_expected() {
    rm -f expected
    "$PTAP" -w -c "$@" >got 2>&1
    local code=$?
    same_as_expected && ((code == 0))
}
