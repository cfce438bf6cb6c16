set(everywhere Eigen3::Eigen nlohmann_json::nlohmann_json)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(iskra_learners OBJECT ${sources})
iskra_set_options(iskra_learners)
target_include_directories(iskra_learners PUBLIC include PRIVATE src)
target_link_libraries(iskra_learners PUBLIC iskra_formats ${everywhere})

iskra_add_library(mllib LAYERS learners PUBLIC iskra::engine ${everywhere})
