needs = [basics]
sources = files(
  'echo.c',
  'habits.c',
  'interference.c',
  'rack_simulator.c',
  'room.c',
  'shapes.c',
  'simulator.c',
  'sound.c',
)
