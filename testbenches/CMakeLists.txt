find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB kit_sources CONFIGURE_DEPENDS kit/*.cpp)
add_library(heddle_testbench STATIC ${kit_sources})
target_link_libraries(heddle_testbench PUBLIC heddle_interconnect GTest::gtest GTest::gmock rapidcheck)
target_compile_definitions(heddle_testbench PUBLIC HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The tests are laid out like the source: one program for each folder.
foreach(folder support isa interconnect memory modules platforms host)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_compile_options(${folder}_tests PRIVATE -O0)
    target_link_libraries(${folder}_tests PRIVATE heddle_testbench heddle_${folder})
    gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
  endif()
endforeach()
