needs = [layers['source']]
sources = files(
  'by_hand.c',
  'firing.c',
  'output.c',
  'outputs.c',
  'port.c',
  'sandbox.c',
  'speaker.c',
  'stimulus.c',
)
