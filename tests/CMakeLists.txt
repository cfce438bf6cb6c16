find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

set(ISKRA_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH
    "The folder of real data sets; tests that need them are skipped without it")
if(DEFINED ENV{ISKRA_SHARED_DIR})
  set(ISKRA_SHARED_DIR $ENV{ISKRA_SHARED_DIR})
endif()
set(test_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    RC_PARAMS=seed=1 PYTHONDONTWRITEBYTECODE=1 ASAN_OPTIONS=detect_leaks=0
    ISKRA_SHARED_DIR=${ISKRA_SHARED_DIR} ISKRA_BUILD_DIR=${PROJECT_BINARY_DIR})

add_executable(probe programs/probe.cpp)
target_link_libraries(probe PRIVATE iskra::engine)
add_executable(tables-probe programs/tables_probe.cpp)
target_link_libraries(tables-probe PRIVATE iskra::engine)
add_executable(own-mpi programs/own_mpi.cpp)
target_link_libraries(own-mpi PRIVATE iskra::engine MPI::MPI_CXX)
add_executable(resumable programs/resumable.cpp)
target_link_libraries(resumable PRIVATE iskra::mllib)

# Fuzzers need Clang and ISKRA_SANITIZE=address,undefined,fuzzer-no-link; otherwise they only compile.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  if(ISKRA_SANITIZE MATCHES fuzzer)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE iskra::mllib)
endforeach()

# Tests compile far faster at this level, and the libraries under test stay optimised.
add_compile_options(-Og)

add_library(test_support STATIC support/main.cpp support/support.cpp)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC ISKRA_TEST_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
target_link_libraries(test_support PUBLIC iskra::engine GTest::gmock rapidcheck)

# Builds the tests in a folder into one program, and runs it on each number of ranks.
function(iskra_add_mpi_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}-tests ${sources})
  target_link_libraries(${folder}-tests PRIVATE test_support ${ARGN})
  foreach(ranks 1 2 3 5 8)
    add_test(NAME ${folder}.np${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:${folder}-tests>
                     --gtest_brief=1 --gtest_color=no)
    set_tests_properties(${folder}.np${ranks} PROPERTIES TIMEOUT 300 ENVIRONMENT "${test_environment}")
  endforeach()
endfunction()

iskra_add_mpi_tests(engine nlohmann_json::nlohmann_json MPI::MPI_CXX)
iskra_add_mpi_tests(plan)
iskra_add_mpi_tests(mllib iskra::mllib)

# These run whole programs, as users do.
file(GLOB scripts CONFIGURE_DEPENDS programs/*_test.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND Python3::Interpreter ${script})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT "${test_environment}")
  if(name MATCHES "^slow_")
    set_tests_properties(${name} PROPERTIES LABELS slow)
  endif()
endforeach()
