needs = [layers['engine'], dependency('libmosquitto', version: '>= 2.0')]
sources = files(
  'broker.c',
  'dictionary_subscriber.c',
  'outbox_sender.c',
  'uplink.c',
)
