sources += files(
  'backlog.c',
  'capture.c',
  'clock.c',
  'interrupts.c',
  'loss_causes.c',
  'merger.c',
  'network_names.c',
  'progress.c',
  'spill.c',
)

subdir('images')
subdir('bpf')
subdir('marks')
subdir('points')
subdir('process')
subdir('ptrace')
subdir('uprobes')
