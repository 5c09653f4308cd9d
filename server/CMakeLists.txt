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
