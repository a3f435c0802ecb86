needs = [layers['analysis'], layers['engine']]
sources = files(
  'api.c',
  'call_handlers.c',
  'command_handlers.c',
  'dictionary_handlers.c',
  'downloads.c',
  'handlers.c',
  'proofreading_handlers.c',
  'rack_handler.c',
  'session.c',
  'subscriber.c',
  'trial_handlers.c',
  'undo_handlers.c',
)
