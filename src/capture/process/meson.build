sources += files(
  'code_files.c',
  'command.c',
  'descriptors.c',
  'fetch.c',
  'inner_ids.c',
  'mapped_files.c',
  'proc.c',
  'reaper.c',
  'registers.c',
  'thread_walk.c',
)
