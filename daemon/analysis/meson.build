needs = [layers['proofreading']]
sources = files(
  'analysis.c',
  'annotation_match.c',
  'annotation_tables.c',
  'calls_file.c',
  'carry_over.c',
  'comparison.c',
  'earlier_result.c',
  'file_reader.c',
  'heard_events.c',
  'inputs.c',
  
  'known_files.c',
  'reading_files.c',
  'results.c',
  'score.c',
  'score_errors.c',
  'sheet.c',
  'simulated_recording.c',
  'training.c',
  'training_data.c',
  'training_sources.c',
)
