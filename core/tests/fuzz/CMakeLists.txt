option(PSI_FUZZ "Link the fuzzers; needs Clang, and fuzzer-no-link in PSI_SANITIZE" OFF)

# Each NAME_fuzz.c is a program. Every tree lists the sources, so that clang-tidy finds their flags.
file(GLOB targets CONFIGURE_DEPENDS *_fuzz.c)
if(NOT PSI_FUZZ)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL fuzz.c ${targets})
  target_link_libraries(fuzz_sources PRIVATE core_fixtures)
  return()
endif()

add_library(fuzz_main STATIC fuzz.c)
target_link_libraries(fuzz_main PUBLIC core_fixtures)
target_link_options(fuzz_main INTERFACE -fsanitize=fuzzer)
add_custom_target(fuzzers)
foreach(file ${targets})
  get_filename_component(name ${file} NAME_WE)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE fuzz_main core_scenarios)
  add_dependencies(fuzzers ${name})
endforeach()

target_link_options(messages_fuzz PRIVATE -Wl,--wrap=psi_wire_init)
target_link_options(options_fuzz PRIVATE -Wl,--wrap=getaddrinfo)
target_link_options(stores_fuzz PRIVATE -Wl,--wrap=psi_checksum)
