# shellcheck shell=bash
# What the two checks of this folder share.
# shellcheck source=testsuite/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

export FUZZ_SOURCE=$top TMPDIR=$scratch
# The sanitizers' reports are wanted beside the input that caused them.
export ASAN_OPTIONS=log_path=stderr UBSAN_OPTIONS=log_path=stderr

# The sections of test files that are scripts, each in a file of the current folder.
split_scripts() {
    awk '/^(---|===) / { close(name); name = $2 == "script" ? "case-" ++count : ""; next }
        name { print >name }' "$@"
}

# make_seeds TARGET: the folder seeds/TARGET gets inputs that are not worth keeping.
make_seeds() (
    mkdir -p "seeds/$1" && cd "seeds/$1" || exit
    case $1 in
    script | tapset_script)
        split_scripts "$top"/testsuite/{language,syntax,semantics}/*.test
        grep -hv '^#' "$top"/testsuite/{syntax,semantics}/*.txt | sed 's/^.*\t//' | split -a 4 -l 1
        ;;
    test_file) cp "$top"/examples/demo/*.test . ;;
    program)
        flags=(-shared -fPIC -nostdlib -I"$top" '-Wl,-z,noseparate-code,-z,norelro' "$here/sample.c")
        cc -O2 -g -o optimised "${flags[@]}" && cc -O0 -gdwarf-4 -o plain "${flags[@]}" &&
            { ! command -v clang >/dev/null || clang -O2 -g -o clang "${flags[@]}"; }
        ;;
    module) "$PTAP" -p4 -m seed -e 'global n probe timer.s(1) if (n) { n-- }' >/dev/null ;;
    member)
        # An ssh that runs its command here, and keeps what that sends after its greeting.
        mkdir bin && ln -s "$PTAP" bin/ptap && printf '#!/bin/sh\nsh | tee sent\n' >bin/ssh && chmod +x bin/ssh
        local number=0 words
        for words in 'text --tool syscalls' 'json --tool callgraph write libc.so.6' 'folded --tool heap'; do
            # shellcheck disable=SC2086 # It is several words.
            PATH=$PWD/bin:$PATH "$PTAP" --remote here --format $words -c 'ls bin' >/dev/null || exit
            { printf '%b' "\\0$((number++))" && tail -n +2 sent; } >"${words%% *}"
        done
        rm -r bin sent
        ;;
    recipe)
        "$PTAP" -p4 -m seed -g -DMAXACTION=9 -e 'probe oneshot { println(@1) }' word >/dev/null &&
            objcopy --dump-section .note.ptap=notes seed.so && rm seed.so
        ;;
    esac
)
