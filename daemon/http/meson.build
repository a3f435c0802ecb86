needs = [layers['api'], layers['page'], dependency('libmicrohttpd')]
sources = files(
  'auth.c',
  'download.c',
  'http_server.c',
  'routes.c',
  'stream.c',
)
