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

# Adds the library iskra::NAME, with the public headers in include/ and the rest in src/. It needs
# the Iskra library ON, if any, and the PUBLIC and PRIVATE libraries of others.
#
# The sources that match no pattern of ADVANCED are also the object library iskra_NAME_basics. The
# demo links only those, so that a first result does not wait for the rest to compile.
function(iskra_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ON" "PUBLIC;PRIVATE;ADVANCED")
  file(GLOB_RECURSE basics CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.cpp)
  set(advanced ${basics})
  list(JOIN arg_ADVANCED "|" pattern)
  list(FILTER basics EXCLUDE REGEX "^src/(${pattern})")
  list(FILTER advanced INCLUDE REGEX "^src/(${pattern})")
  add_library(iskra_${name}_basics OBJECT ${basics})
  add_library(iskra_${name} STATIC ${advanced} $<TARGET_OBJECTS:iskra_${name}_basics>)
  add_library(iskra::${name} ALIAS iskra_${name})
  set_target_properties(iskra_${name} PROPERTIES EXPORT_NAME ${name})

  foreach(part "" _basics)
    set(target iskra_${name}${part})
    target_include_directories(${target}
      PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
      PRIVATE src)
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
    if(arg_ON)
      target_link_libraries(${target} PUBLIC iskra_${arg_ON}${part})
    endif()
    target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  endforeach()
  install(TARGETS iskra_${name} EXPORT iskra-targets)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()
