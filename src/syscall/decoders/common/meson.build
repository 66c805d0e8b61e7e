decoder_sources += files(
  'numbers.c',
  'time.c',
)
