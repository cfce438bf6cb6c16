iskra_add_library(mllib)
target_link_libraries(iskra_mllib PUBLIC iskra::engine Eigen3::Eigen nlohmann_json::nlohmann_json)
