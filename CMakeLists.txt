cmake_minimum_required(VERSION 3.18...4.0)
project(vocable LANGUAGES CXX)

option(VOCABLE_WERROR "Treat compiler warnings as errors" OFF)
option(VOCABLE_PORTABLE "Use no vector instructions" OFF)
set(VOCABLE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

if(VOCABLE_SANITIZE)
  add_compile_options(-fsanitize=${VOCABLE_SANITIZE} -fno-sanitize-recover=undefined -fno-sanitize=vptr
                      -fno-omit-frame-pointer -g1 -O1)
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)  # atheris's runtime lacks this and vptr
  add_link_options(-fsanitize=${VOCABLE_SANITIZE})
  add_compile_definitions(VOCABLE_SANITIZED)
  set(keep_symbols NOSTRIP)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${keep_symbols} ${sources})
target_include_directories(_core PRIVATE native)
target_link_libraries(_core PRIVATE Threads::Threads)
target_compile_definitions(_core PRIVATE $<$<BOOL:${VOCABLE_PORTABLE}>:VOCABLE_PORTABLE>)

# Unigram ties depend on each rounding, so no contraction into FMA and never fast-math.
if(MSVC)
  target_compile_options(_core PRIVATE /W3 /utf-8 /fp:precise $<$<BOOL:${VOCABLE_WERROR}>:/WX>)
else()
  target_compile_options(_core PRIVATE -Wall -Wextra -Wshadow -ffp-contract=off $<$<BOOL:${VOCABLE_WERROR}>:-Werror>)
endif()

install(TARGETS _core LIBRARY DESTINATION vocable)
