add_library(core_fixtures STATIC duet.c fixtures.c spy.c tap.c windows.c)
target_link_libraries(core_fixtures PUBLIC psilab)

function(core_tests label)
  foreach(name ${ARGN})
    add_executable(core_${name}_test ${name}_test.c)
    target_link_libraries(core_${name}_test PRIVATE core_fixtures)
    add_test(NAME core_${name} COMMAND core_${name}_test)
    set_tests_properties(core_${name} PROPERTIES LABELS ${label})
  endforeach()
endfunction()

core_tests(quick api channel circuit frames mask_list memory ot p256 parameters placement pool
           protocols set sort text verdict)

# These make hundreds of runs, or wait on the clock, and so are left out under an emulator.
core_tests(slow backends bark_oprf bark_privacy boundaries cuckoo faults gc_privacy handshake
           privacy timeouts)

target_link_options(core_faults_test PRIVATE -Wl,--wrap=posix_memalign)
target_link_options(core_memory_test PRIVATE -Wl,--wrap=free)
