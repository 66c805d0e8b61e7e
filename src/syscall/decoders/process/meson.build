decoder_sources += files(
  'call_names.c',
  'capabilities.c',
  'clone.c',
  'numbers.c',
  'poll.c',
  'scheduling.c',
  'signal_set.c',
  'wait_status.c',
)
