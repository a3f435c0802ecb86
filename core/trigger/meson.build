needs = [layers['core-dictionary']]
sources = files('trigger.c')
