sources += files(
  'backlog.c',
  'capture.c',
  'clock.c',
  'interrupts.c',
  'mappings.c',
  'merger.c',
  'network_names.c',
)

subdir('kernel')
subdir('marks')
subdir('points')
subdir('process')
subdir('ptrace')
subdir('uprobes')
