sources += files(
  'cleaner.c',
  'command.c',
  'daemon.c',
  'descriptors.c',
  'fetch.c',
  'inner_ids.c',
  'own_tasks.c',
  'proc.c',
  'reaper.c',
  'stack_copy.c',
  'task_ids.c',
  'thread_walk.c',
)
