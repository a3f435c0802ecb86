-- The tables that a report's C code fills. Each heading names the file that does so.

-- chosen_calls.c

-- A batch is a set of calls that no figure tells apart; see batches.h. It has n calls. Outliers
-- have a negative label. classes.sql fills in the last three columns.
CREATE TEMP TABLE batches (
    batch INTEGER PRIMARY KEY, "group", animal, day, dictionary, label INTEGER, any_name, shape, jump_class, band,
    version, corrected, cut_short, n, last_serial, type, word, has_names);
-- Serial numbers count the calls in order. A call has a previous_batch if it follows another in its bout,
-- with no playback between them.
CREATE TEMP TABLE batched_calls (
    call INTEGER PRIMARY KEY, serial INTEGER, batch INTEGER, previous_batch INTEGER, piece INTEGER, bout INTEGER,
    onset_s REAL, offset_s REAL, time REAL, duration_ms REAL);
CREATE TEMP VIEW chosen_calls AS SELECT * FROM batched_calls CROSS JOIN batches USING (batch);
-- A playback may have hidden some of the calls of these bouts.
CREATE TEMP TABLE interrupted_bouts (bout INTEGER PRIMARY KEY);
CREATE TEMP TABLE spectrum ("group", animal, frequency_hz, value);
-- A picture is the mean patch of one animal's calls of one type on one day. The first batch of those calls says which.
CREATE TEMP TABLE daily_pictures (batch INTEGER PRIMARY KEY, picture, n_patches);

-- repertoire.c and imitation.c
CREATE TEMP TABLE fit_by_size (dictionary, size, similarity, centroid_distance);
CREATE TEMP TABLE tsne (dictionary, similarity, call, label, x, y);
CREATE TEMP TABLE prototype_matches (dictionary, label, other_dictionary, other_label, similarity, other_name);

-- motifs.c
CREATE TEMP TABLE motifs ("group", animal, dictionary, kind, types, names, count, share);

-- daily_maps.c
CREATE TEMP TABLE maps ("group", animal, day, call, x, y, type, name, z, progress);

-- dispersions.c. summaries.sql adds the statistics that are not rarefied.
CREATE TEMP TABLE measures ("group", animal, kind, class, measure, statistic, value, run_length);

-- syntax.c. Two groups are compared within each dictionary, so a pair may have several rows for an aspect.
CREATE TEMP TABLE overlaps (first_group, second_group, aspect, animals, overlap);

-- imitation.c, motifs.c and syntax.c. An animal may have a row for each of its dictionaries, and
-- the view weighs those by their n items.
CREATE TEMP TABLE rarefied ("group", animal, statistic, value, n, run_length);
CREATE TEMP VIEW rarefied_animals AS
SELECT "group", animal, statistic, sum(value * n) / sum(n * (value NOT NULL)) AS value, max(run_length) AS run_length
FROM rarefied GROUP BY 1, 2, 3;

-- responses.c. A row has the calls and the time listened in one bin around one day's firings of one kind.
CREATE TEMP TABLE responses (
    trigger_day INTEGER, kind, after_s, firings, calls, listened_s, PRIMARY KEY (trigger_day, kind, after_s));

-- contrasts.c and groups.c
CREATE TEMP TABLE differences (
    measure, "group", other_group, animals, other_animals, paired, difference, low, high, snr_differs,
    key, contrast, at, units, other_units, mean, other_mean, ratio, ratio_low, ratio_high, df, p, q, family);
