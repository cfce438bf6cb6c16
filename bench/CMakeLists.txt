file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(iskra-bench ${sources})
target_link_libraries(iskra-bench PRIVATE iskra_apps hwy::hwy)

file(GLOB sources CONFIGURE_DEPENDS tpch/*.cpp)
add_executable(iskra-tpch ${sources})
target_link_libraries(iskra-tpch PRIVATE iskra::engine)
