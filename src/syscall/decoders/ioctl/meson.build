decoder_sources += files(
  'exchange.c',
  'request.c',
  'termios.c',
)
