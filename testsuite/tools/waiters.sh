# shellcheck shell=bash
# For checks of the tool locks on waiters.c.

# in_names NAMES REPORT: the report's lines about threads, with the ids and addresses that the program
# has printed in the file NAMES put as their names. Each ends with the function of waiters.c that
# is in the stack below it. They are sorted, since the order of threads is the scheduler's.
in_names() {
    awk 'NR == FNR { if (NF == 2) name[$2] = $1; known[$1] = 1; next }
        /^ 0x/ { sub(/[+].*/, "", $3); if ($3 in known) line = line " <" $3 ">"; next }
        /^(thread|Still|Deadlock)/ {
            print line
            gsub(/ \(waiters\)|[0-9]+\.[0-9]+ s ?|,/, "")
            for (i = 1; i <= NF; i++) if ($i in name && $(i - 1) ~ /thread|mutex|rwlock/) $i = name[$i]
            line = $0
        }
        END { print line }' "$1" - <<<"$2" | sed '/^$/d; s/thread //g' | LC_ALL=C sort
}

# shellcheck disable=SC2034 # The checks read these.
cycles_report='Deadlock:
Deadlock:
Still awaited: mutex apple held by apple_then_pear
apple_then_pear has waited for mutex pear held by pear_then_apple <apple_then_pear>
apple_then_pear holds it and is at <apple_then_pear>
bystander has waited at <bystander>
pear_then_apple has waited for mutex apple held by apple_then_pear <pear_then_apple>
twice has waited for mutex plum held by twice <twice>' spinner_report='Still awaited: mutex apple held by spinner
bystander has waited at <bystander>
spinner holds it and is at <spinner>'
