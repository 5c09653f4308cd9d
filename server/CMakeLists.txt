find_package(spdlog CONFIG REQUIRED)

# A static library that defines `extern const std::string_view akin::VARIABLE` as the bytes of a file.
function(akin_embed target variable file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/generated/${variable}.cc)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -Dfile=${file} -Dvariable=${variable} -Dsource=${source} -P ${script}
    DEPENDS ${file} ${script})
  add_library(${target} STATIC ${source})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
endfunction()

akin_add_subfolders()

# Most of these files' build time goes on the headers that they share.
set_target_properties(akin_api akin_campaigns akin_jobs akin_results akin_features akin_metrics akin_common akin_storage PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
