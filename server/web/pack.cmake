# Writes `packed`, which has for each of `files` a line with its name, a line with its size, and its text.
file(WRITE ${packed} "")
foreach(file IN LISTS files)
  file(READ ${file} text)
  string(LENGTH "${text}" size)
  file(RELATIVE_PATH name ${CMAKE_CURRENT_LIST_DIR} ${file})
  file(APPEND ${packed} "${name}\n${size}\n${text}")
endforeach()
