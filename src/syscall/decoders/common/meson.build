decoder_sources += files(
  'extensible.c',
  'numbers.c',
  'style.c',
  'time.c',
  'uring.c',
)
