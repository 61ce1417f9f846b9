# Heddle's libcudart and libcuda, in lib/heddle/. They are thin: the GPU and all state are in libheddle_cuda, which
# they share.
set(cuda_folder ${PROJECT_BINARY_DIR}/lib/heddle)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

file(GLOB sources CONFIGURE_DEPENDS host/cuda/*.cpp)
add_library(heddle_cuda SHARED ${sources})
compile_by_folder(heddle_cuda)
target_link_libraries(heddle_cuda PUBLIC heddle_host)
# Its thread and its work at exit outlive any dlclose.
target_link_options(heddle_cuda PRIVATE -Wl,-z,nodelete)
set_target_properties(heddle_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${cuda_folder})

set(unsupported_list ${PROJECT_SOURCE_DIR}/host/cuda/calls/unsupported.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${unsupported_list})
file(STRINGS ${unsupported_list} lines REGEX "^[^#]")
string(REGEX REPLACE "[ ;]+" ")\nREFUSE(" refusals "${lines}")
configure_file(host/cuda/calls/unsupported.cpp.in unsupported.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS host/cuda/calls/*.cpp)
list(FILTER sources EXCLUDE REGEX "/version\\.cpp$")
add_library(heddle_cuda_calls OBJECT ${sources} ${PROJECT_BINARY_DIR}/unsupported.cpp)
compile_by_folder(heddle_cuda_calls)
target_link_libraries(heddle_cuda_calls PUBLIC heddle_cuda ${CMAKE_DL_LIBS})
# They only check and forward their arguments, and optimising them would double their time to compile.
target_compile_options(heddle_cuda_calls PRIVATE -O0)

# cuda_library(TARGET NAME SOVERSION SYMBOL_VERSION PATTERNS CUDA_MAJOR): the calls that match, as libNAME.so.SOVERSION.
function(cuda_library target name soversion symbol_version patterns major)
  set(script ${PROJECT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "${symbol_version} { global: ${patterns} local: *; };\n")
  add_library(${target} SHARED host/cuda/calls/version.cpp)
  target_compile_definitions(${target} PRIVATE HEDDLE_CUDA_MAJOR=${major})
  target_link_libraries(${target} PRIVATE heddle_cuda_calls)
  target_link_options(${target} PRIVATE -Wl,--version-script=${script})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${soversion} LINK_DEPENDS ${script}
                                             LIBRARY_OUTPUT_DIRECTORY ${cuda_folder})
  add_dependencies(heddle ${target})
endfunction()

cuda_library(cudart12 cudart 12 libcudart.so.12 "cuda*; __cuda*;" 12)
cuda_library(cudart13 cudart 13 libcudart.so.13 "cuda*; __cuda*;" 13)
cuda_library(cuda cuda 1 "" "cu[A-Z]*;" 13)
file(MAKE_DIRECTORY ${cuda_folder})
file(CREATE_LINK libcuda.so.1 ${cuda_folder}/libcuda.so SYMBOLIC)
