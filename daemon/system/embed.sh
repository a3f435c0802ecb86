#!/bin/sh
# Prints a C table of files; see embedded.h. Usage: embed.sh TABLE FILE...
set -eu

table=$1
shift
echo '#include "daemon/system/embedded.h"'
number=0
for path; do
    number=$((number + 1))
    echo "static const unsigned char file_${number}[] = {"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo "const struct embedded_file ${table}[] = {"
number=0
for path; do
    number=$((number + 1))
    echo "{\"${path##*/}\", (const char *)file_$number},"
done
echo '{0}};'
