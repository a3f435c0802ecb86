needs = [layers['store']]
sources = files(
  'dictionary_registry.c',
  'early.c',
  'early_learner.c',
  'edits.c',
  'examples.c',
  'gallery.c',
  'hub_dictionary.c',
  'import.c',
  'learner.c',
  'live_dictionary.c',
  'relabel.c',
)
