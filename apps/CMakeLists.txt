find_package(CLI11 CONFIG REQUIRED)

# What the programs share: reports, and the command line and outputs of the workflows.
file(GLOB shared_sources CONFIGURE_DEPENDS report/*.cpp workflow/*.cpp)
add_library(iskra_apps STATIC ${shared_sources})
target_include_directories(iskra_apps PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(iskra_apps
  PUBLIC iskra::mllib nlohmann_json::nlohmann_json FastFloat::fast_float CLI11::CLI11)

# Builds the sources in the folders that follow.
function(iskra_add_program name library)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${library})
  install(TARGETS ${name})
endfunction()

iskra_add_program(bike-sharing iskra_apps bike_sharing)
iskra_add_program(titanic iskra_apps titanic)
iskra_add_program(brooklyn iskra_apps brooklyn)
iskra_add_program(iskra iskra_apps cli launch)
target_compile_definitions(iskra PRIVATE ISKRA_VERSION="${PROJECT_VERSION}")
add_subdirectory(examples)
