akin_library(campaigns PUBLIC akin_questions akin_results PRIVATE spdlog::spdlog)
