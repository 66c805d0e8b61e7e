unit_tests = [
]

foreach name : unit_tests
  executable(name, name + '.c', dependencies: spoor)
endforeach
