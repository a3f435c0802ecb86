needs = [layers['engine'], layers['output']]
sources = files(
  'cage.c',
  'cage_input.c',
  'cage_set.c',
  'capture_thread.c',
  'file_plan.c',
  'folder_feed.c',
  'listening_time.c',
  'recording_writer.c',
  'resumption.c',
)
