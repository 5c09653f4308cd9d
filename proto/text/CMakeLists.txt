# How the server and the command line both write users' text into files.
akin_library(text)
