needs = [layers['engine'], layers['output']]
sources = files(
  'cage.c',
  'cage_input.c',
  'cage_set.c',
  'cage_triggers.c',
  'capture_thread.c',
  'decision_log.c',
  'file_plan.c',
  'folder_feed.c',
  'listening_time.c',
  'recent_sounds.c',
  'recording_writer.c',
  'resumption.c',
  'trigger_list.c',
)
