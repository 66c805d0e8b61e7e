decoder_sources += files(
  'signal_set.c',
)
