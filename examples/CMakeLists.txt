# The C examples, against an installed psilab: cmake -S examples -B DIR
cmake_minimum_required(VERSION 3.22)
project(psilab_examples C)

find_package(psilab 0.1 REQUIRED)
foreach(name intersect transport)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE psilab::psilab)
endforeach()
