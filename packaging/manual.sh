#!/bin/sh
# Writes a man page from the program's own help. Usage: manual.sh SQUEAKD 1|5
set -eu
squeakd=$1

escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\&&/"
}

if [ "$2" = 1 ]; then
    cat <<END
.TH SQUEAKD 1 "" "$("$squeakd" --version)"
.SH NAME
squeakd \- find, label and map the calls of mice, rats and finches
.SH SYNOPSIS
.B squeakd
.IR COMMAND " [" OPTION ...]
.SH COMMANDS
END
    for command in $("$squeakd" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
        printf '.SS %s\n' "$command"
        "$squeakd" "$command" --help | escape | sed -E \
            -e 's/^Options:$//' -e 's/^  ([^ ]+( [^ ]+)*)  +(.*)/.TP\n.B \1\n\3/' -e 's/^$/.PP/'
    done
    cat <<'END'
.SH EXIT STATUS
0 for success, 2 for a wrong call or configuration, and 1 for any other failure.
.SH SEE ALSO
.BR squeakd.ini (5)
END
else
    cat <<END
.TH SQUEAKD.INI 5 "" "$("$squeakd" --version)"
.SH NAME
squeakd.ini \- the configuration of squeakd
.SH DESCRIPTION
.I ~/.config/squeakd/squeakd.ini
or else
.I /etc/squeakd/squeakd.ini
has sections of "key = value" lines. Comments start with ";" or "#".
Every key but a cage's source has a default.
.SH SETTINGS
END
    "$squeakd" settings | tr -d '`' | escape | awk -F ' *[|] *' '
        /^### / { print ".SS " substr($0, 5) }
        NF > 5 && $2 != "Key" && $2 !~ /^\\-/ {
            printf ".TP\n\\fB%s\\fR%s\n%s Allowed: %s.\n", $2, $3 == "" ? "" : " = " $3, $5, $4
        }'
    printf '.SH SEE ALSO\n.BR squeakd (1)\n'
fi
printf 'and the manual in the folder share/doc/squeakd.\n'
