#!/bin/sh
# A made-up solver with the habits of real ones: it is slow, wants its workspace sized, and prints as Fortran does.
# Usage: sh beam.sh DECK WORDS > LOG
sleep 3
LC_ALL=C awk -v words="$2" '
function deflection(cells,    step, cell, arm, sum) {
    step = deck["LENGTH"] / cells
    for (cell = 0; cell < cells; cell++) {
        arm = (cell + 0.5) * step
        sum += deck["LOAD"] * arm ^ 3 / 2 / deck["STIFFNESS"] * step
    }
    return sum
}
function report(label, value,    digits) {
    digits = sprintf("%.5E", value)
    sub("E", "D", digits)
    printf " %-16s = %s\n", label, digits
}
{ deck[$1] = $2 + 0 }
END {
    if (words < 10 * deck["CELLS"]) {
        print "WORKSPACE TOO SMALL" > "/dev/stderr"
        exit 3
    }
    tip = deflection(deck["CELLS"])
    report("TIP DEFLECTION", tip)
    report("ROOT STRESS", deck["LOAD"] * deck["LENGTH"] ^ 2 / 2 / deck["MODULUS"])
    report("MESH ERROR", (tip - deflection(deck["CELLS"] / 2)) / 3 / tip)
    print " NORMAL TERMINATION"
}' "$1"
