sources += files(
  'argument.c',
  'cast.c',
  'spec.c',
  'spec_error.c',
  'spec_words.c',
)
