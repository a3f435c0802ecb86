needs = [proto, layers['system'], dependency('libuv')]
sources = files(
  'bus.c',
  'message_queue.c',
  'task_queue.c',
  'wakeup.c',
)
