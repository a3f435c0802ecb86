proto_dependencies = [config, dependency('libcjson')]
proto_library = static_library(
  'proto',
  files(
    'annotations.c',
    'cage_report.c',
    'cage_requests.c',
    'call_row.c',
    'clock_requests.c',
    'correction.c',
    'csv.c',
    'decimal.c',
    'decision.c',
    'dictionary_file.c',
    'early_types_json.c',
    'events.c',
    'evtaf_rec.c',
    'export_formats.c',
    'fields.c',
    'json.c',
    'message.c',
    'metadata.c',
    'metrics.c',
    'model_file.c',
    'mqtt.c',
    'proofreading_requests.c',
    'notice.c',
    'provenance.c',
    'relay.c',
    'replies.c',
    'request.c',
    'request_fields.c',
    'saved_event.c',
    'status.c',
    'table.c',
    'time_in_name.c',
    'time_table.c',
    'timeline.c',
    'timestamp.c',
  ),
  include_directories: root,
  dependencies: proto_dependencies,
)
proto = declare_dependency(
  link_with: proto_library,
  include_directories: root,
  dependencies: proto_dependencies,
)

if get_option('wheel')
  subdir_done()
endif

# libsqueak has a hidden copy of the distribution's FFTW. FFTW's planner is one for the whole
# process, so a shared copy would race with the caller's planning, take its number of threads, and
# break at its fftwf_cleanup.
libsqueak = shared_library(
  'squeak',
  'squeak_create.c',
  link_whole: libraries['core-listen'],
  dependencies: [cc.find_library('fftw3f', static: true), proto],
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'squeak.map', '-Wl,--gc-sections'],
  link_depends: 'squeak.map',
  version: meson.project_version(),
  soversion: '0',
  install: true,
)
install_headers('../core/squeak.h')
import('pkgconfig').generate(
  name: 'squeak',
  description: 'Finds and measures the calls of mice, rats and finches',
  libraries: ['-L${libdir}', '-lsqueak'],
  install_dir: get_option('libdir') / 'pkgconfig',
)
