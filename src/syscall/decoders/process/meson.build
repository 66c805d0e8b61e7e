decoder_sources += files(
  'capabilities.c',
  'clone.c',
  'numbers.c',
  'poll.c',
  'restart.c',
  'scheduling.c',
  'signal_set.c',
  'wait_status.c',
)
