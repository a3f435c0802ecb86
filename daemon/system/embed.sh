#!/bin/sh
# Prints the C table of embedded.h for the given files.
set -eu

echo '#include "daemon/system/embedded.h"'
number=0
for path; do
    number=$((number + 1))
    echo "static const unsigned char file_${number}[] = {"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo 'const struct embedded_file embedded_files[] = {'
number=0
for path; do
    number=$((number + 1))
    echo "{\"${path##*/}\", (const char *)file_$number, sizeof file_$number - 1},"
done
echo '{0}};'
