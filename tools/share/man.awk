# Turns a tool's --help into its man page. Set `tool`, `tools` (all of them), `version`, `docdir`.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/\^/, "\\(ha", text)
    sub(/^\./, "\\\\\\&.", text)
    return text
}

BEGIN {
    purposes["kg-opt"] = "run passes on kernel-graph IR"
    purposes["kg-llc"] = "compile kernel-graph IR for AMD and Intel GPUs"
    purposes["kg-run"] = "run a kernel on the interpreter or a simulator"
    purposes["kg-reduce"] = "shrink a kernel that shows a bug"
    purposes["kg-stress"] = "print a random valid kernel"
    purposes["kg-update-checks"] = "rewrite the CHECK lines of golden tests"
    if (!(tool in purposes)) {
        print "man.awk: give " tool " a line in `purposes`" >"/dev/stderr"
        exit 1
    }
    print ".TH " escaped(toupper(tool)) " 1 \"\" \"kgir " version "\" \"kgir manual\""
    print ".SH NAME\n" escaped(tool " - " purposes[tool])
}

NR == 1 {
    print ".SH SYNOPSIS\n.B " escaped(tool)
    print escaped(substr($0, length("usage: " tool " ") + 1))
    print ".SH DESCRIPTION"
    next
}

/^[A-Z].*:$/ {
    if (!listing++)
        print ".SH OPTIONS\nAn option takes one dash or two."
    if ($0 != "Options:")
        print ".SS " escaped(substr($0, 1, length($0) - 1))
    next
}

/^  -/ && match(substr($0, 3), /  +/) {
    print ".TP\n.B " escaped(substr($0, 3, RSTART - 1))
    print escaped(substr($0, 2 + RSTART + RLENGTH))
    next
}

NF {
    sub(/^ +/, "")
    print escaped($0)
}

END {
    print ".SH EXIT STATUS"
    print ".TP\n0\nSuccess.\n.TP\n1\nAn error of input, usage or I/O."
    print ".TP\n2\nA fault in the kernel, or a changed result."
    print ".SH FILES\n.TP\n.I " escaped(docdir)
    print "The manual, which starts at README.md, and the example kernels."
    print ".SH SEE ALSO"
    count = split(tools, others)
    for (i = 1; i <= count; i++) {
        sub(/.*\//, "", others[i])
        if (others[i] != tool)
            related = related (related ? ",\n" : "") ".BR " escaped(others[i]) " (1)"
    }
    print related
}
