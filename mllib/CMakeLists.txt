set(everywhere Eigen3::Eigen nlohmann_json::nlohmann_json)

# The learners on RDDs use columns and batches, but no DataFrame.
iskra_add_layer(learners ON column HEADERS mllib.hpp mllib PUBLIC ${everywhere})
iskra_add_layer(pipelines ON learners HEADERS ml.hpp ml PUBLIC iskra_frame)
iskra_add_layer(auto ON pipelines)

iskra_add_library(mllib LAYERS learners pipelines auto PUBLIC iskra::engine ${everywhere})
