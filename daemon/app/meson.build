needs = [
  layers['analysis'],
  layers['capture'],
  layers['http'],
  layers['hub'],
  layers['notify'],
  layers['socket'],
]
sources = files(
  'config_check.c',
  'config_files.c',
  'daemon.c',
  'demo.c',
  'demo_past.c',
  'folder.c',
  'services.c',
  'signals.c',
  'store_config.c',
  'supervisor.c',
)
