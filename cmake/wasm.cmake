# The C library as vocable.wasm, and an npm package's folder, to which tools/pack_wasm.py adds the module.
file(GLOB capi_sources CONFIGURE_DEPENDS native/capi/*.cpp)
add_executable(vocable ${capi_sources} wasm/extras.cpp $<TARGET_OBJECTS:vocable_core>)
target_include_directories(vocable PRIVATE native native/include)
target_compile_options(vocable PRIVATE ${core_options})
foreach(target vocable vocable_core)
  target_compile_options(${target} PRIVATE -fwasm-exceptions -msimd128 -msse2)
endforeach()

# Only what the JavaScript calls is kept, which leaves out all that opens files.
set(wrapper ${PROJECT_SOURCE_DIR}/wasm/vocable.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${wrapper})
file(READ ${wrapper} wrapper_text)
string(REGEX MATCHALL "core\\.(vocable_[a-z_]+|malloc|free)" called "${wrapper_text}")
list(REMOVE_DUPLICATES called)
list(TRANSFORM called REPLACE "^core\\." "_")
list(JOIN called "," called)

# The binary stands alone, with none of Emscripten's JavaScript. Linking at a higher level would run wasm-opt, which
# saves 2% of the size, and which conda-forge has only in a release that is too old for its Emscripten.
set_target_properties(vocable PROPERTIES SUFFIX .wasm)
target_link_options(vocable PRIVATE -O1 -fwasm-exceptions --no-entry -sSTANDALONE_WASM -sALLOW_MEMORY_GROWTH
                    -sSTACK_SIZE=1MB -sEXPORTED_FUNCTIONS=${called})

configure_file(wasm/package.json.in package/package.json @ONLY)
foreach(file wasm/vocable.d.ts LICENSE)
  configure_file(${file} ${PROJECT_BINARY_DIR}/package COPYONLY)
endforeach()
