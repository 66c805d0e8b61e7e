decoder_sources += files(
  'btrfs.c',
  'console.c',
  'evdev.c',
  'exchange.c',
  'interface.c',
  'mapper.c',
  'request.c',
  'shapes.c',
  'termios.c',
  'video.c',
)
