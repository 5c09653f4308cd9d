file(GLOB_RECURSE files CONFIGURE_DEPENDS *.css *.html *.js *.svg)
set(packed ${CMAKE_CURRENT_BINARY_DIR}/page.pack)
add_custom_command(
  OUTPUT ${packed}
  COMMAND ${CMAKE_COMMAND} "-Dfiles=${files}" -Dpacked=${packed} -P ${CMAKE_CURRENT_SOURCE_DIR}/pack.cmake
  DEPENDS ${files} pack.cmake
  VERBATIM)
akin_embed(akin_page kPageFiles ${packed})
