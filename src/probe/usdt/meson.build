sources += files(
  'argument.c',
  'operand.c',
  'usdt.c',
)
