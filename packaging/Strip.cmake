# Takes the symbols out of the programs that are about to be packed.
file(GLOB_RECURSE files "${CPACK_TEMPORARY_DIRECTORY}/*")
list(FILTER files INCLUDE REGEX "/bin/igt[a-z-]*$|/lib/igt/libigt-[a-z]+\\.so$")
execute_process(COMMAND "${CPACK_IGT_STRIP}" ${files} COMMAND_ERROR_IS_FATAL ANY)
