add_compile_options(-O1) # the library is what is tested, and has its own level

add_library(core_fixtures STATIC two_party.c fixtures.c spy.c tap.c windows.c)
target_link_libraries(core_fixtures PUBLIC psi_files)

# Each NAME_test.c is a program. Those in slow/ make hundreds of runs, or wait on the clock, and so
# are left out under an emulator.
file(GLOB tests CONFIGURE_DEPENDS *_test.c slow/*_test.c)
if(CMAKE_CROSSCOMPILING)
  list(FILTER tests EXCLUDE REGEX "/slow/[^/]*$")
endif()
foreach(file ${tests})
  string(REGEX REPLACE ".*/(.*)_test.c" "\\1" name ${file})
  add_executable(core_${name}_test ${file})
  target_link_libraries(core_${name}_test PRIVATE core_fixtures)
  add_test(NAME core_${name} COMMAND core_${name}_test)
endforeach()

target_link_options(core_bulk_test PRIVATE -Wl,--wrap=mmap64)
target_link_options(core_memory_test PRIVATE -Wl,--wrap=free)
if(NOT CMAKE_CROSSCOMPILING)
  # Not among the fixtures, as it stands in for parts of the system.
  add_library(core_scenarios OBJECT scenarios.c)
  target_link_libraries(core_scenarios PUBLIC core_fixtures)
  target_link_options(core_scenarios INTERFACE -Wl,--wrap=getrandom)
  target_link_libraries(core_faults_test PRIVATE core_scenarios)
  target_link_libraries(core_allocations_test PRIVATE core_scenarios)
  foreach(function malloc posix_memalign mmap64 pthread_create open_memstream)
    target_link_options(core_allocations_test PRIVATE -Wl,--wrap=${function})
  endforeach()
  add_subdirectory(fuzz)

  # The longest start first, so that no core idles at the end.
  set_tests_properties(core_allocations core_faults core_privacy core_backends core_boundaries
                       core_paillier_privacy PROPERTIES COST 10)
endif()
set_tests_properties(core_protocols core_pk_oprf core_paillier PROPERTIES COST 5)
