needs = [layers['analysis'], layers['page']]
sources = files(
  'bouts.c',
  'daily_maps.c',
  'export.c',
  'export_clips.c',
  'export_per_file.c',
  'figures.c',
  'functions.c',
  'groups.c',
  'imitation.c',
  'merging.c',
  'newest_labels.c',
  'repertoire.c',
  'report.c',
  'report_page.c',
  'study.c',
  'study_sheet.c',
)
embedded = {'study_files': files(
  'animals.sql',
  'time_courses.sql',
  'figures.sql',
  'heard.sql',
  'imitation.sql',
  'pieces.sql',
  'selection.sql',
)}
