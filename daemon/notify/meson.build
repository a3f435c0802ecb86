needs = [layers['store'], dependency('libcurl', version: '>= 7.87')]
sources = files(
  'destination.c',
  'faults.c',
  'forms.c',
  'news.c',
  'notices.c',
  'notifier.c',
  'post.c',
)
