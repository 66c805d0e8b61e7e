sources += files(
  'command.c',
  'descriptors.c',
  'fetch.c',
  'inner_ids.c',
  'proc.c',
  'reaper.c',
  'registers.c',
  'thread_walk.c',
)
