needs = [layers['source']]
sources = files('firing.c', 'output.c', 'outputs.c', 'port.c', 'stimulus.c')
