# What find_package reads, and the archives.
include(CMakePackageConfigHelpers)

configure_package_config_file(cmake/keelConfig.cmake.in keelConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(keelConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/keelConfig.cmake ${PROJECT_BINARY_DIR}/keelConfigVersion.cmake
        DESTINATION ${package_folder})
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME keel-${PROJECT_VERSION})
  # Hidden folders, and builds.
  string(REGEX REPLACE "[][+.*?()^$|]" "\\\\\\0" source "${PROJECT_SOURCE_DIR}")
  string(REGEX REPLACE "[][+.*?()^$|]" "\\\\\\0" binary "${PROJECT_BINARY_DIR}")
  set(CPACK_SOURCE_IGNORE_FILES "^${source}/(\\.[^/]*|build[^/]*)/" "^${binary}/" /__pycache__/)
  include(CPack)
endif()
