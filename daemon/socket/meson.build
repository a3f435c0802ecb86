needs = [layers['api']]
sources = files(
  'connection.c',
  'socket.c',
)
