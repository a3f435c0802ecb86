needs = [layers['mqtt']]
sources = files(
  'hosts.c',
  'hub.c',
  'ingest.c',
  'lost_versions.c',
  'remote_cage.c',
)
