decoder_sources += files(
  'packed.c',
)
