needs = [layers['store'], dependency('libcurl', version: '>= 7.87')]
sources = files(
  'destination.c',
  'forms.c',
  'post.c',
)
