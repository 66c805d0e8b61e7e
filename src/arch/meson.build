sources += files(
  'arch.c',
  'arm64/arch.c',
  'arm64/code.c',
  'arm64/convention.c',
  'arm64/usdt_operand.c',
  'i386/arch.c',
  'x86_64/arch.c',
  'x86_64/code.c',
  'x86_64/convention.c',
  'x86_64/usdt_operand.c',
)
