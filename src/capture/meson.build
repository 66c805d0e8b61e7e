sources += files(
  'backlog.c',
  'capture.c',
  'clock.c',
  'interrupts.c',
  'merger.c',
  'network_names.c',
)

subdir('images')
subdir('kernel')
subdir('marks')
subdir('points')
subdir('process')
subdir('ptrace')
subdir('uprobes')
