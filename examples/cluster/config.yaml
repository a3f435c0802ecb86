# This is the folder of recordings. Those below it are searched too.
recordings: archive
# The result, the report and each file's part go here.
out: squeakd

# These are options of "squeakd analyze" and "squeakd report", as you would type them.
analyze: --preset mouse
report: ""

# A sheet gives each file its animal and group.
# sheet: animals.csv

endings: [.wav, .flac]
# Files that match these patterns are left out, such as "old/*" or a damaged file's path.
skip: []
