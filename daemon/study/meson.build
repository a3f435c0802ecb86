needs = [layers['audio'], layers['dictionary'], layers['page']]
sources = files(
  'export.c',
  'export_clips.c',
  'export_per_file.c',
  'figures.c',
  'functions.c',
  'repertoire.c',
  'report.c',
  'report_page.c',
  'study.c',
)
embedded = {'study_files': files(
  'figures.sql',
  'selection.sql',
)}
