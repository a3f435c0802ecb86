-- The tables of a report that C fills.

-- Calls that no figure tells apart. Their measures are in memory; see batches.h.
CREATE TEMP TABLE batches (
    batch INTEGER PRIMARY KEY, "group", animal, day, dictionary, label INTEGER, any_name, shape, jump_class,
    version, corrected, type, n);
-- A call has a previous_batch if it follows a call in one bout.
CREATE TEMP TABLE batched_calls (
    call INTEGER PRIMARY KEY, batch INTEGER, previous_batch INTEGER, piece INTEGER, bout INTEGER,
    onset_s REAL, offset_s REAL, time REAL, duration_ms REAL);
CREATE TEMP TABLE by_animal_spectrum ("group", animal, frequency_hz, value);
-- Each has the animal, day and type of its batch.
CREATE TEMP TABLE daily_pictures (batch INTEGER PRIMARY KEY, picture);

CREATE TEMP TABLE motifs ("group", animal, dictionary, kind, types, names, count, share);
CREATE TEMP TABLE fit_by_size (dictionary, size, similarity, centroid_distance);
CREATE TEMP TABLE tsne (dictionary, similarity, call, label, x, y);
CREATE TEMP TABLE maps ("group", animal, day, call, x, y);

-- Of the dictionary of --against: its types, its steps, and what is nearest to ours.
CREATE TEMP TABLE other_types (label INTEGER PRIMARY KEY, name, calls);
CREATE TEMP TABLE other_steps (from_label, to_label, n);
CREATE TEMP TABLE nearest_to_calls (call INTEGER PRIMARY KEY, other_label, similarity);
CREATE TEMP TABLE nearest_to_prototypes (dictionary, label, other_dictionary, other_label, similarity);
