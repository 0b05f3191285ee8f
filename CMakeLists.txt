cmake_minimum_required(VERSION 3.18...4.0)
file(STRINGS src/vocable/_version.py version REGEX "^__version__")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)*" version "${version}")
project(vocable VERSION ${version} LANGUAGES CXX)

option(VOCABLE_PYTHON "Build the Python module; OFF builds the C library instead" ON)
option(VOCABLE_TESTS "Build the C library's tests" OFF)
option(VOCABLE_WERROR "Treat compiler warnings as errors" OFF)
option(VOCABLE_PORTABLE "Use no vector instructions" OFF)
set(VOCABLE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and ccache cannot keep what was scanned for them
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Threads REQUIRED)

if(VOCABLE_SANITIZE)
  add_compile_options(-fsanitize=${VOCABLE_SANITIZE} -fno-sanitize-recover=undefined -fno-sanitize=vptr
                      -fno-omit-frame-pointer -g1 -O1)
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)  # atheris's runtime lacks this and vptr
  add_link_options(-fsanitize=${VOCABLE_SANITIZE})
  add_compile_definitions(VOCABLE_SANITIZED)
  set(keep_symbols NOSTRIP)
endif()

# Unigram ties depend on each rounding, so no contraction into FMA and never fast-math.
if(MSVC)
  set(core_options /W3 /utf-8 /fp:precise $<$<BOOL:${VOCABLE_WERROR}>:/WX>)
else()
  set(core_options -Wall -Wextra -Wshadow -ffp-contract=off -ffunction-sections -fdata-sections
                   $<$<BOOL:${VOCABLE_WERROR}>:-Werror>)
endif()
add_compile_definitions($<$<BOOL:${VOCABLE_PORTABLE}>:VOCABLE_PORTABLE>)

# What both fronts need. The rest of native/ is Python's alone.
file(GLOB core_sources CONFIGURE_DEPENDS native/base/*.cpp native/text/*.cpp native/spec/*.cpp native/steps/*.cpp
     native/segment/*.cpp native/encode/*.cpp native/decode/*.cpp native/hotwords/*.cpp native/transcript/*.cpp
     native/search/*.cpp)
add_library(vocable_core OBJECT ${core_sources})
target_include_directories(vocable_core PRIVATE native)
target_compile_options(vocable_core PRIVATE ${core_options})
set_source_files_properties(native/spec/file.cpp PROPERTIES COMPILE_DEFINITIONS VOCABLE_RELEASE="${version}")

if(EMSCRIPTEN)
  include(cmake/wasm.cmake)
  return()
elseif(NOT VOCABLE_PYTHON)
  include(cmake/runtime.cmake)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp)
list(REMOVE_ITEM sources ${core_sources})
list(FILTER sources EXCLUDE REGEX "/native/(capi|binding)/")
target_sources(vocable_core PRIVATE ${sources})  # they see no Python header, so ccache shares them between wheels
file(GLOB binding_sources CONFIGURE_DEPENDS native/binding/*.cpp)
nanobind_add_module(_core FREE_THREADED NOMINSIZE NB_SUPPRESS_WARNINGS ${keep_symbols} ${binding_sources}
                    $<TARGET_OBJECTS:vocable_core>)
target_include_directories(_core PRIVATE native)
target_compile_options(_core PRIVATE ${core_options})
target_link_libraries(_core PRIVATE Threads::Threads)
install(TARGETS _core LIBRARY DESTINATION vocable/_native)

# The stub comes from importing the module, which a sanitized build or one for another machine does not allow.
if(NOT VOCABLE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT _core.pyi DEPENDS _core tools/make_stub.py
    COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/make_stub.py $<TARGET_FILE_DIR:_core> _core.pyi)
  add_custom_target(stub ALL DEPENDS _core.pyi)
  install(FILES ${PROJECT_BINARY_DIR}/_core.pyi DESTINATION vocable/_native)
endif()
