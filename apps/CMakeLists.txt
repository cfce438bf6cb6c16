find_package(CLI11 CONFIG REQUIRED)

# What all programs share: reports, and the command line and outputs of the workflows.
set(shared_libraries nlohmann_json::nlohmann_json FastFloat::fast_float CLI11::CLI11)
add_library(iskra_workflow OBJECT
  report/charts.cpp report/page.cpp workflow/command_line.cpp workflow/workflow.cpp)
target_include_directories(iskra_workflow PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(iskra_workflow PUBLIC iskra_rdd ${shared_libraries})

# The same with the whole library, for the programs that use DataFrames.
add_library(iskra_apps STATIC workflow/figures.cpp $<TARGET_OBJECTS:iskra_workflow>)
target_include_directories(iskra_apps PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(iskra_apps PUBLIC iskra::mllib ${shared_libraries})

# Builds the sources in the folders that follow.
function(iskra_add_program name library)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${library})
  install(TARGETS ${name})
endfunction()

# The demo builds this one, so it takes only the layers that it needs. Each has to be named, since
# an object library does not pass on the objects of those below it.
iskra_add_program(bike-sharing iskra_workflow bike_sharing)
target_link_libraries(bike-sharing PRIVATE
  iskra_base iskra_comm iskra_store iskra_runtime iskra_io iskra_rdd iskra_column iskra_learners)

iskra_add_program(titanic iskra_apps titanic)
iskra_add_program(brooklyn iskra_apps brooklyn)
iskra_add_program(iskra iskra_apps cli launch)
target_compile_definitions(iskra PRIVATE ISKRA_VERSION="${PROJECT_VERSION}")
add_subdirectory(examples)
