support = declare_dependency(
  link_with: static_library(
    'support',
    'support/heard.c',
    'support/months.c',
    'support/pulse_cases.c',
    dependencies: config,
  ),
  dependencies: config,
)

# Each test links only the layer it is about, so a stray dependency fails the build.
unit_tests = {
  'accuracy': layers['core-stats'],
  'clip_buffer': layers['audio'],
  'clustering': core,
  'config': config,
  'contrast': layers['core-stats'],
  'detector': support,
  'development': core,
  'dictionary': core,
  'early_types': proto,
  'folder_listing': layers['source'],
  'input': support,
  'input_health': layers['core-listen'],
  'library': declare_dependency(
    link_with: libsqueak,
    include_directories: root,
    dependencies: [cc.find_library('m'), dependency('threads'), dependency('fftw3f'), blas],
  ),
  'listening_time': layers['capture'],
  'map': core,
  'map_layout': core,
  'mapper': layers['map'],
  'alignment': support,
  'measures': support,
  'model': support,
  'notices': support,
  'outbox_sender': layers['mqtt'],
  'pace': layers['source'],
  'paper_patch': core,
  'posting': layers['notify'],
  'proto': proto,
  'pulses': layers['core-sync'],
  'rack': support,
  'ring': layers['source'],
  'rooms': support,
  'samples': layers['audio'],
  'subscriber': layers['api'],
  'trigger': layers['core-trigger'],
  'versions': support,
  'worker': layers['system'],
}
foreach name, layer : unit_tests
  test(
    name,
    executable('test-' + name, 'unit' / name + '.c', dependencies: [layer, dependency('cmocka')]),
    env: {'OPENBLAS_NUM_THREADS': '1'},
    timeout: 600,
  )
endforeach

# All of each folder is linked with only what it says it needs, so a call to any other fails here.
foreach folder, library : libraries
  executable('link-' + folder, 'support/empty.c', link_whole: library, dependencies: layers[folder])
endforeach

foreach name : ['bare_capture', 'detection', 'learning', 'map', 'model', 'notices', 'sync']
  executable('bench-' + name, 'bench' / name + '.c', dependencies: [support, layers['capture']])
endforeach

executable('drive-outputs', 'tools/drive_outputs.c', dependencies: layers['output'])

executable('bench-onsets', 'bench/onsets.c', link_with: libsqueak, dependencies: layers['audio'])

executable(
  'make-network',
  files('network/make_network.c', 'network/scenes.c', 'network/sounds.c', 'network/sources.c'),
  dependencies: layers['analysis'],
)

# These have a built-in network that has never heard one fold of the recordings. Only a benchmark
# builds them. Their own built_in.c is linked ahead of the library's.
foreach fold : ['a', 'b', 'c']
  weights = custom_target(
    input: 'network/without-@0@.inc.xz'.format(fold),
    output: 'without-@0@.inc'.format(fold),
    command: ['xz', '--decompress', '--stdout', '@INPUT@'],
    capture: true,
  )
  executable(
    'squeakd-without-' + fold,
    ['../daemon/cli/main.c', '../core/detect/built_in.c', weights],
    c_args: '-DWEIGHTS="without-@0@.inc"'.format(fold),
    dependencies: layers['cli'],
    build_by_default: false,
  )
endforeach

executable(
  'detect',
  '../examples/detect.c',
  include_directories: '../core',
  link_with: libsqueak,
  dependencies: dependency('sndfile'),
)

shared_module(
  'tunable',
  'bench/tunable.c',
  name_prefix: '',
  dependencies: config,
  override_options: ['b_lundef=false'],
)
shared_module('serial-lines', 'tools/serial_lines.c', name_prefix: '')
shared_module('faults', 'tools/faults.c', name_prefix: '')
shared_module(
  'virtual-mic',
  'tools/virtual-mic.c',
  name_prefix: '',
  c_args: ['-DPIC', '-Wno-missing-prototypes'],
  dependencies: [dependency('alsa'), dependency('sndfile')],
)

if cc.get_id() == 'clang'
  executable(
    'fuzz-inputs',
    'fuzz/inputs.c',
    dependencies: proto,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endif
