descriptions += files(
  'evdev.calls',
  'ioctl.calls',
  'names/compat.calls',
  'names/drm.calls',
  'names/linux.calls',
  'names/more.calls',
  'names/other.calls',
  'names/sound.calls',
  'terminal.calls',
)
