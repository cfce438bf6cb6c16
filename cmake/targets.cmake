# Header-only libraries that stay out of the public headers.
find_package(FastFloat CONFIG REQUIRED)
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET libxxhash)

add_compile_options(-Wall -Wextra -Wshadow -Wpedantic -fno-semantic-interposition)
# GCC 12 sees overlaps that cannot happen inside std::string's own operators.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(ISKRA_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(ISKRA_SANITIZE)
  add_compile_options(-fsanitize=${ISKRA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(ISKRA_SANITIZED)
  add_link_options(-fsanitize=${ISKRA_SANITIZE})
endif()

# Each instruction set compiles every kernel again, so only those that matter are built. The kernels
# keep arrays of vectors, which SVE's types do not allow.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(skipped_targets "HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128")
else()
  set(skipped_targets "HWY_SSSE3|HWY_SSE4")
endif()

# Gives TARGET the options that all of Iskra's own code is compiled with.
function(iskra_set_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_definitions(${target} PRIVATE "HWY_DISABLED_TARGETS=(${skipped_targets})")
  # A project that fetches Iskra without a build type should not get a slow one.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)
  # Neither changes a value, and both let loops over doubles be vectorised.
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math)
  # Fusing a*b+c in one place and not in another would change results between code paths.
  target_compile_options(${target} PUBLIC -ffp-contract=off)
  target_link_libraries(${target}
    PRIVATE hwy::hwy nlohmann_json::nlohmann_json $<BUILD_INTERFACE:FastFloat::fast_float>)
endfunction()

# Adds the object library iskra_NAME, of the folders NAME in src/, include/iskra/ and
# include/iskra/detail/, and of the HEADERS in include/iskra/. It needs the layer ON, and the PUBLIC
# and PRIVATE libraries of others.
#
# It is compiled against links to those folders and to the lower layers', so an #include that
# points upwards fails.
function(iskra_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ON" "HEADERS;PUBLIC;PRIVATE")
  set(view ${CMAKE_CURRENT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view}/iskra/detail)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/src/${name} ${view}/${name} SYMBOLIC)
  foreach(path ${name} detail/${name} ${arg_HEADERS})
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include/iskra/${path})
      file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include/iskra/${path} ${view}/iskra/${path} SYMBOLIC)
    endif()
  endforeach()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(iskra_${name} OBJECT ${sources})
  iskra_set_options(iskra_${name})
  target_include_directories(iskra_${name} PUBLIC ${view})
  if(arg_ON)
    target_link_libraries(iskra_${name} PUBLIC iskra_${arg_ON})
  endif()
  target_link_libraries(iskra_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Adds and installs the library iskra::NAME, of the objects of LAYERS and the headers in include/.
function(iskra_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LAYERS;PUBLIC;PRIVATE")
  list(TRANSFORM arg_LAYERS REPLACE ".+" "$<TARGET_OBJECTS:iskra_\\0>")
  add_library(iskra_${name} STATIC ${arg_LAYERS})
  add_library(iskra::${name} ALIAS iskra_${name})
  set_target_properties(iskra_${name} PROPERTIES EXPORT_NAME ${name} LINKER_LANGUAGE CXX)
  iskra_set_options(iskra_${name})
  target_include_directories(iskra_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(iskra_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  install(TARGETS iskra_${name} EXPORT iskra-targets)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()
