# shellcheck shell=bash
# For the checks of languages that compile their code as they run.
# shellcheck source=testsuite/lib.sh
. "$(dirname "$0")/../lib.sh"

# frames_with_lines LANGUAGE <STACKS: "name file:line" for each such frame, and the empty lines.
frames_with_lines() {
    sed -nE -e 's/ \(inlined\) / /' -e "s/^ (.*) at (.*:[0-9]+) \[$1\]$/\1 \2/p" -e '/^$/p'
}

# expect_same_stacks WHAT FEWEST EXPECTED ACTUAL: files of stacks, each followed by an empty line.
expect_same_stacks() {
    if (($(grep -c '^$' "$3") < $2)); then
        fail "$1" "the program printed fewer than $2 stacks" "$stderr"
    else
        check "$1" diff -U 12 "$3" "$4"
    fi
}

# sample PID COUNT: attaches, and leaves that many stacks in the file `samples`, one on each line,
# from the innermost frame, with a ";" after each frame.
sample() {
    run "$PTAP" -x "$1" -o stacks -e "global count
        probe timer.profile.freq.hz(1000) { if (count++ < $2) { print_ubacktrace(); println(\"\") } else exit() }"
    awk -v RS= '{ gsub(/ \(inlined\)/, ""); gsub(/\n/, ";"); print $0 ";" }' stacks >samples
}

# expect_nearly_all WHAT REGEX <STACKS: there are some, and at least 99% match.
expect_nearly_all() {
    local all odd
    all=$(tee candidates | wc -l)
    odd=$(grep -Evc -- "$2" candidates)
    echo "# $1: $((all - odd)) of $all"
    if ((all > 0 && odd * 100 <= all)); then
        pass "$1"
    else
        fail "$1" "$odd of $all do not match $2, such as:" "$(grep -Ev -m 5 -- "$2" candidates)" "$stderr"
    fi
}
