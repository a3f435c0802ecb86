-- The tables of a report that C fills.

-- Calls that no figure tells apart. Their measures are in memory; see batches.h. The label of
-- outliers is negative, and their type is 'outlier'.
CREATE TEMP TABLE batches (
    batch INTEGER PRIMARY KEY, "group", animal, day, dictionary, label INTEGER, any_name, shape, jump_class,
    version, corrected, type, n, last_serial, has_names);
-- A call has a previous_batch if it follows a call in one bout. Its serial number counts the calls in order.
CREATE TEMP TABLE batched_calls (
    call INTEGER PRIMARY KEY, serial INTEGER, batch INTEGER, previous_batch INTEGER, piece INTEGER, bout INTEGER,
    onset_s REAL, offset_s REAL, time REAL, duration_ms REAL);
CREATE TEMP TABLE by_animal_spectrum ("group", animal, frequency_hz, value);
-- Each has the animal, day and type of its batch.
CREATE TEMP TABLE daily_pictures (batch INTEGER PRIMARY KEY, picture, n_patches);

-- See rarefied.h. Here too a batch stands for its group, animal and dictionary.
CREATE TEMP TABLE rarefied (batch INTEGER, n, run_length, class_row INTEGER, measure, statistic, value);
-- Of two groups within one dictionary.
CREATE TEMP TABLE overlaps (first_batch INTEGER, second_batch INTEGER, aspect, animals, overlap);

CREATE TEMP TABLE motifs ("group", animal, dictionary, kind, types, names, count, share);
CREATE TEMP TABLE fit_by_size (dictionary, size, similarity, centroid_distance);
CREATE TEMP TABLE tsne (dictionary, similarity, call, label, x, y);
CREATE TEMP TABLE maps ("group", animal, day, call, x, y, z, progress);

-- Of the dictionary of --against: its types, its steps, and what is nearest to ours.
CREATE TEMP TABLE other_types (label INTEGER PRIMARY KEY, name, calls);
CREATE TEMP TABLE other_steps (from_label, to_label, n);
CREATE TEMP TABLE nearest_to_calls (call INTEGER PRIMARY KEY, other_label, similarity);
CREATE TEMP TABLE nearest_to_prototypes (dictionary, label, other_dictionary, other_label, similarity);
