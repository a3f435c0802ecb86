needs = [layers['capture']]
sources = files(
  'analysis.c',
  'annotation_match.c',
  'annotation_tables.c',
  'calls_file.c',
  'comparison.c',
  'file_reader.c',
  'inputs.c',
  'results.c',
  'score.c',
  'sheet.c',
  'simulated_recording.c',
)
