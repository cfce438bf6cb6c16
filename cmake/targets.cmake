# Header-only libraries that stay out of the public headers.
find_package(FastFloat CONFIG REQUIRED)
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET libxxhash)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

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

# Adds the library iskra::NAME, with the public headers in include/ and the rest in src/.
function(iskra_add_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(iskra_${name} STATIC ${sources})
  # A project that fetches Iskra without a build type should not get a slow one.
  target_compile_options(iskra_${name} PRIVATE $<$<CONFIG:>:-O3>)
  add_library(iskra::${name} ALIAS iskra_${name})
  set_target_properties(iskra_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(iskra_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  # Each instruction set compiles every kernel again, so only those that matter are built.
  target_compile_definitions(iskra_${name} PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
  # Neither changes a value, and both let loops over doubles be vectorised.
  target_compile_options(iskra_${name} PRIVATE -fno-math-errno -fno-trapping-math)
  target_link_libraries(iskra_${name}
    PRIVATE hwy::hwy nlohmann_json::nlohmann_json $<BUILD_INTERFACE:FastFloat::fast_float>)
  install(TARGETS iskra_${name} EXPORT iskra-targets)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()
