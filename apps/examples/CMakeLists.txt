add_executable(word-count word_count.cpp)
target_link_libraries(word-count PRIVATE iskra::engine)

add_executable(page-rank page_rank.cpp)
target_link_libraries(page-rank PRIVATE iskra::engine)
