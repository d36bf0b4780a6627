# What the writers of manual pages share: text made safe for roff, and filled into short lines.

function replaced(text, old, new,    at, done) {
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

function prose(text) {
    return replaced(replaced(text, "\\", "\\e"), " -", " \\-")
}

# Code must survive being copied from the screen, so roff may not improve its dashes and quotes.
function code(text) {
    text = replaced(replaced(text, "\\", "\\e"), "-", "\\-")
    text = replaced(replaced(text, "'", "\\(aq"), "`", "\\(ga")
    return replaced(replaced(text, "^", "\\(ha"), "~", "\\(ti")
}

function print_line(line) {
    print (line ~ /^[.']/ ? "\\&" : "") line
}

function fill(text,    words, count, i, line) {
    count = split(text, words, " ")
    for (i = 1; i <= count; i++) {
        line = line (line == "" ? "" : " ") words[i]
        if (i == count || words[i] ~ /\.$/ || length(line words[i + 1]) > 76) {
            print_line(line)
            line = ""
        }
    }
}

function open_page(name, section, summary) {
    print ".TH " toupper(name) " " section " 2026-12-25 ptap"
    print ".SH NAME"
    fill(name " \\- " summary)
}
