file(GLOB library_sources CONFIGURE_DEPENDS
     base/*.c net/*.c sets/*.c pk/*.c ot/*.c gc/*.c oprf/*.c he/*.c store/*.c protocols/*.c
     session/*.c)
target_sources(psilab PRIVATE ${library_sources})

# Every build looks up the commit, and rewrites the header only if that has changed.
set(commit_header ${PROJECT_BINARY_DIR}/generated/commit.h)
add_custom_target(psi_commit BYPRODUCTS ${commit_header} VERBATIM
                  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${commit_header}
                          -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake)
add_dependencies(psilab psi_commit)
target_include_directories(psilab PRIVATE ${PROJECT_BINARY_DIR}/generated)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(psi ${command_sources})
target_link_libraries(psi PRIVATE psilab)

if(PSI_TESTS)
  add_subdirectory(tests)
endif()
