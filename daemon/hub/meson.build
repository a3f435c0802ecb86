needs = [layers['mqtt']]
sources = files(
  'hosts.c',
  'hub.c',
  'ingest.c',
  'remote_cage.c',
)
