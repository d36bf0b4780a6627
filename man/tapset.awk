# Writes the manual page ptap-tapset(3) from tapset files. The `#` lines that open a file become a
# section, and each /** comment */ an entry for the function, alias or macro on the next line. A
# file that has no entries appears only if it has a public global that does not start with _.
# It goes with roff.awk.

# Prints text with what is in backquotes in italics.
function paragraph(text,    parts, count, i) {
    count = split(text, parts, "`")
    text = ""
    for (i = 1; i <= count; i++)
        text = text (i % 2 ? prose(parts[i]) : "\\fI" code(parts[i]) "\\fR")
    fill(text)
}

function open_section() {
    if (title == "")
        return
    sub(/\.$/, "", title)
    print ".SS " title
    paragraph(introduction)
    title = ""
}

function entry(header,    kind) {
    kind = header
    sub(/ .*/, "", kind)
    sub(/^[^ ]+ +/, "", header)
    if (kind == "function")
        sub(/\).*/, ")", header)
    else
        sub(/ *(%\(|\+?=).*/, "", header)
    match(header, /^[^:(]*/)
    open_section()
    print ".TP"
    printf "\\fB%s%s\\fR%s%s\n", (kind == "@define" ? "@" : ""), substr(header, 1, RLENGTH),
        substr(header, RLENGTH + 1), (kind == "probe" ? " (a probe point)" : "")
    paragraph(comment)
}

BEGIN {
    open_page("ptap-tapset", 3, "the functions, macros and probe aliases that ptap scripts can use")
    print ".SH DESCRIPTION"
    paragraph("A script calls these without declaring them. Each entry gives the name, the type " \
        "of the result if there is one, and the arguments. A name with several entries is " \
        "chosen by the number of arguments. An error can be caught with `try`.")
}

FNR == 1 {
    opening = 1
    title = introduction = comment = ""
}

opening && /^#/ {
    if (FNR == 1)
        title = substr($0, 3)
    else
        introduction = introduction substr($0, 2)
    next
}

{ opening = 0 }

/^global [A-Za-z]/ { open_section() }

/^\/\*\*/, /\*\/$/ {
    comment = comment " " $0
    next
}

comment != "" {
    sub(/^ \/\*\*/, "", comment)
    sub(/\*\/$/, "", comment)
    if (/^(function|probe|@define) /)
        entry($0)
    comment = ""
}

END {
    print ".SH SEE ALSO"
    print ".BR ptap (1),"
    print ".BR ptap-language (7),"
    print ".BR ptap-tapsets (7)"
}
