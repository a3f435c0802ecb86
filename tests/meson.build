support = declare_dependency(
  link_with: static_library('support', 'support/heard.c', dependencies: config),
  dependencies: config,
)

# Each test links only the layer it is about, so a stray dependency fails the build.
unit_tests = {
  'clustering': core,
  'config': config,
  'detector': support,
  'dictionary': core,
  'input': support,
  'map': core,
  'measures': support,
  'proto': proto,
  'ring': daemon,
  'versions': support,
}
foreach name, layer : unit_tests
  test(
    name,
    executable('test-' + name, 'unit' / name + '.c', dependencies: [layer, dependency('cmocka')]),
    env: {'OPENBLAS_NUM_THREADS': '1'},
    timeout: 600,
  )
endforeach

foreach name : ['bare_capture', 'detection', 'learning', 'map']
  executable('bench-' + name, 'bench' / name + '.c', dependencies: [support, daemon])
endforeach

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
