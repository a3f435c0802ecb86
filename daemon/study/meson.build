needs = [layers['analysis'], layers['page']]
sources = files(
  'export.c',
  'export_clips.c',
  'export_per_file.c',
  'figures.c',
  'functions.c',
  'merging.c',
  'repertoire.c',
  'report.c',
  'report_page.c',
  'study.c',
  'study_sheet.c',
)
embedded = {'study_files': files(
  'figures.sql',
  'pieces.sql',
  'selection.sql',
)}
