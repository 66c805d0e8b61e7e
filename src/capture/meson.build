sources += files(
  'backlog.c',
  'capture.c',
  'clock.c',
  'clock_watch.c',
  'cold_entries.c',
  'drainer.c',
  'interrupts.c',
  'merger.c',
  'network_names.c',
  'progress.c',
  'spill.c',
  'stream.c',
  'stream_warnings.c',
  'targets.c',
)

sources += files('../arch' / host_machine.cpu_family().replace('aarch64', 'arm64') / 'tracee.c')

subdir('images')
subdir('bpf')
subdir('marks')
subdir('points')
subdir('process')
subdir('ptrace')
subdir('uprobes')
