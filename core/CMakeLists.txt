file(GLOB library_sources CONFIGURE_DEPENDS */*.c protocols/*/*.c)
list(FILTER library_sources EXCLUDE REGEX "/(cli|tests)/[^/]*$")
target_sources(psilab PRIVATE ${library_sources})

# Every build looks up the commit, and rewrites the header only if that has changed.
set(commit_header ${PROJECT_BINARY_DIR}/generated/commit.h)
if(PSI_NAME_COMMIT)
  add_custom_target(psi_commit BYPRODUCTS ${commit_header} VERBATIM
                    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${commit_header}
                            -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake)
  add_dependencies(psilab psi_commit)
else()
  file(CONFIGURE OUTPUT ${commit_header} CONTENT "#define PSI_COMMIT \"unknown\"\n")
endif()
target_include_directories(psilab PRIVATE ${PROJECT_BINARY_DIR}/generated)

# The readers of lists and tables are a library, so that tests and fuzzers can link them.
file(GLOB reader_sources CONFIGURE_DEPENDS cli/files/*.c)
add_library(psi_files STATIC ${reader_sources})
target_link_libraries(psi_files PUBLIC psilab)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c cli/commands/*.c cli/io/*.c cli/bench/*.c)
add_executable(psi ${command_sources})
target_link_libraries(psi PRIVATE psi_files)

if(PSI_TESTS)
  add_subdirectory(tests)
endif()
