# Writes the manual page ptap-NAME(7) from docs/NAME.md. It goes with roff.awk, and knows headings,
# paragraphs, lists, fenced code, tables, and within a line code, emphasis and links. A terminal is
# too narrow for the tables, so each row becomes a tagged paragraph.

# A link to another page of the manual becomes that page's name. A page in docs/architecture/ has no
# man page, so a link to it becomes its path.
function link(label, target,    name, page) {
    if (target ~ /^[a-z-]+\.md/) {
        name = substr(target, 1, index(target, ".") - 1)
        page = "\\fBptap-" name "\\fR(7)"
        return index(label, name ".md") == 1 || label == name ? page : inline(label) " (" page ")"
    }
    if (match(target, /^architecture\/[a-z-]+\.md/)) {
        page = "docs/" substr(target, 1, RLENGTH) # before inline() matches anew
        return inline(label) " (" code(page) ")"
    }
    return inline(label) (target ~ /^https?:/ ? " (" code(target) ")" : "")
}

function inline(text,    done, span, middle) {
    while (match(text, /`[^`]+`|\*\*[^*]+\*\*|\*[A-Za-z][^*`]*\*|\[[^]]+\]\([^) ]+\)/)) {
        done = done prose(substr(text, 1, RSTART - 1))
        span = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        middle = index(span, "](")
        if (span ~ /^`/)
            done = done "\\fB" code(substr(span, 2, length(span) - 2)) "\\fR"
        else if (span ~ /^\*\*/)
            done = done "\\fB" inline(substr(span, 3, length(span) - 4)) "\\fR"
        else if (span ~ /^\*/)
            done = done "\\fI" prose(substr(span, 2, length(span) - 2)) "\\fR"
        else
            done = done link(substr(span, 2, middle - 2), substr(span, middle + 2, length(span) - middle - 2))
    }
    return done prose(text)
}

function flush() {
    fill(inline(pending))
    pending = ""
}

# A heading starts a paragraph by itself.
function open_block(request) {
    flush()
    if (!has_section++ && request !~ /^\.SH/)
        print ".SH DESCRIPTION"
    else if (request == ".PP" && !is_after_heading)
        print request
    if (request != ".PP")
        print request
    is_after_heading = request ~ /^\.S[HS]/
}

function split_row(row, cells,    count, i) {
    count = split(replaced(row, "\\|", SUBSEP), cells, "|") - 2
    for (i = 1; i <= count; i++) {
        cells[i] = replaced(cells[i + 1], SUBSEP, "|")
        gsub(/^ +| +$/, "", cells[i])
    }
    return count
}

# With two columns the row explains itself; with more, each cell is named. A row with no first
# cell goes on with the one above.
function print_row(row,    cells, count, i, lines) {
    count = split_row(row, cells)
    open_block(cells[1] == "" ? ".IP" : ".TP")
    if (cells[1] != "")
        print_line(replaced(inline(cells[1]), " ", length(inline(cells[1])) > 76 ? "\\~" : " "))
    for (i = 2; i <= count; i++) {
        if (cells[i] == "")
            continue
        if (lines++)
            print ".br"
        fill((count > 2 && headers[i] != "" ? "\\fI" inline(headers[i]) "\\fR: " : "") inline(cells[i]))
    }
}

FNR == 1 {
    name = FILENAME
    gsub(/^.*\/|\.md$/, "", name)
    open_page("ptap-" name, 7, inline(substr($0, 3)))
    next
}

/^ *```/ {
    if ((is_code = !is_code))
        open_block(".PP")
    print is_code ? ".RS 4\n.EX" : ".EE\n.RE"
    next
}

is_code {
    sub(/[ \t]+$/, "")
    print_line($0 == "" ? "\\&" : code($0))
    next
}

/^\|/ {
    if (++rows == 1)
        columns = split_row($0, headers)
    else if (rows > 2)
        print_row($0)
    else if (columns == 2 && headers[1] != "" && headers[2] != "") {
        open_block(".PP")
        fill("\\fI" inline(headers[1] " / " headers[2]) "\\fR")
    }
    next
}

{ rows = 0 }

/^ *$/ || /^!\[/ || /^<!--.*-->$/ {
    flush()
    next
}

/^##+ / {
    heading = replaced(substr($0, index($0, " ") + 1), "`", "")
    open_block(/^## / ? ".SH " prose(toupper(heading)) : ".SS " prose(heading))
    next
}

/^ *(-|[0-9]+\.) / {
    open_block($1 == "-" ? ".IP \\(bu 2" : ".IP " $1 " 4")
    sub(/^ *[^ ]+ /, "")
    pending = $0
    next
}

{
    if (pending == "")
        open_block(".PP")
    pending = pending " " $0
}

END {
    flush()
    print ".SH SEE ALSO"
    print ".BR ptap (1),"
    print ".BR ptap-tapset (3)"
}
