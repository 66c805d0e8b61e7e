decoder_sources += files(
  'extensible.c',
  'numbers.c',
  'time.c',
  'uring.c',
)
