needs = [layers['mqtt']]
sources = files(
  'call_numbers.c',
  'hosts.c',
  'hub.c',
  'ingest.c',
  'lost_versions.c',
  'remote_cage.c',
)
