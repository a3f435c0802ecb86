needs = [layers['analysis'], layers['engine']]
sources = files(
  'api.c',
  'call_handlers.c',
  'dictionary_handlers.c',
  'handlers.c',
  'session.c',
  'subscriber.c',
  'trial_handlers.c',
)
