# The sources are compiled once, and linked three ways:
#
#   splitplan::splitplan   the shared library
#   splitplan::static      the static library, with internal names made local
#   splitplan_internal     an archive with internal names visible, for tests; never installed

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(dependencies JANSSON XXHASH)
set(features "")
foreach(name IN LISTS dependencies)
    splitplan_find(${name} ${splitplan_${name}} REQUIRED)
endforeach()

# optional_part(NAME PATTERN): the sources that match PATTERN need the library NAME.
macro(optional_part name pattern)
    set(SPLITPLAN_WITH_${name} AUTO CACHE STRING "Build with ${name}: AUTO, ON or OFF")
    set_property(CACHE SPLITPLAN_WITH_${name} PROPERTY STRINGS AUTO ON OFF)
    if(SPLITPLAN_WITH_${name} STREQUAL "AUTO")
        splitplan_find(${name} ${splitplan_${name}})
    elseif(SPLITPLAN_WITH_${name})
        splitplan_find(${name} ${splitplan_${name}} REQUIRED)
    endif()
    if(TARGET splitplan_dependency::${name})
        list(APPEND dependencies ${name})
        list(APPEND features ${name})
    else()
        list(FILTER sources EXCLUDE REGEX "/lib/${pattern}")
    endif()
endmacro()

optional_part(POSTGRES db/drivers/postgres/)
optional_part(ODBC db/drivers/odbc/)
optional_part(MARIADB db/drivers/mariadb/)
optional_part(SQLITE db/drivers/sqlite/)
optional_part(ZLIB formats/codecs/zlib)
optional_part(ZSTD formats/codecs/zstd)
optional_part(BZIP2 formats/codecs/bzip2)
optional_part(SNAPPY formats/codecs/snappy)
optional_part(LZ4 formats/codecs/lz4)
# unixODBC reads a data source's settings through a second library.
if(ODBC IN_LIST features)
    splitplan_find(ODBCINST ${splitplan_ODBCINST} REQUIRED)
    list(APPEND dependencies ODBCINST)
endif()
string(REPLACE ";" " " summary "${features}")
message(STATUS "splitplan drivers and codecs: ${summary}")

string(TOLOWER "${features}" feature_names)
list(TRANSFORM feature_names REPLACE ".+" [["\0",]])
string(REPLACE ";" "" feature_names "${feature_names}")
set_source_files_properties(base/version.c PROPERTIES
    COMPILE_DEFINITIONS "SP_FEATURES=${feature_names}")

list(TRANSFORM features PREPEND SP_WITH_ OUTPUT_VARIABLE definitions)
list(TRANSFORM dependencies PREPEND splitplan_dependency:: OUTPUT_VARIABLE libraries)
list(APPEND libraries Threads::Threads m)
set(public_headers "${PROJECT_SOURCE_DIR}/include")

# What code on the inside is compiled with: the library itself, and its tests.
add_library(splitplan_inside INTERFACE)
target_include_directories(splitplan_inside INTERFACE "${public_headers}" .)
target_compile_definitions(splitplan_inside INTERFACE ${definitions})
target_link_libraries(splitplan_inside INTERFACE ${libraries})

add_library(splitplan_objects OBJECT ${sources})
target_link_libraries(splitplan_objects PRIVATE splitplan_inside)
set_target_properties(splitplan_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
set(objects $<TARGET_OBJECTS:splitplan_objects>)

add_library(splitplan_internal STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(splitplan_internal PUBLIC splitplan_inside)

# Until 1.0 a minor version may change the ABI, so it is part of the soname.
add_library(splitplan_shared SHARED ${objects})
target_link_libraries(splitplan_shared PRIVATE ${libraries})
target_link_options(splitplan_shared PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cmake/exports.map")
set_target_properties(splitplan_shared PROPERTIES EXPORT_NAME splitplan
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# An archive ignores visibility. Joining the objects first lets the hidden names become local, so
# that they cannot collide with a host's.
add_custom_command(OUTPUT splitplan.o
    COMMAND "${CMAKE_LINKER}" -r -o splitplan.o "${objects}"
    COMMAND "${CMAKE_OBJCOPY}" --wildcard --keep-global-symbol=splitplan_* splitplan.o
    DEPENDS splitplan_objects "${objects}"
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(splitplan_static STATIC "${CMAKE_CURRENT_BINARY_DIR}/splitplan.o")
set_target_properties(splitplan_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)
splitplan_link_flags(link_flags ${dependencies})
target_link_libraries(splitplan_static INTERFACE ${link_flags})

foreach(target splitplan_shared splitplan_static)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME splitplan)
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${public_headers}>")
endforeach()
add_library(splitplan::splitplan ALIAS splitplan_shared)
add_library(splitplan::static ALIAS splitplan_static)
