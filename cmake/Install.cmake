# `cmake --install`, and a .deb and a tarball through `cpack`.

include(GNUInstallDirs)

install(TARGETS vecbench)
install(PROGRAMS deploy/slurm/vecbench-epilog deploy/slurm/vecbench-partition
  deploy/node-health/vecbench-node-health TYPE BIN)
install(FILES deploy/systemd/vecbench.service DESTINATION lib/systemd/system)
install(FILES deploy/systemd/vecbench.conf DESTINATION lib/sysusers.d)
set(shared_files "${CMAKE_INSTALL_DATADIR}/vecbench")
install(FILES deploy/benchmarks.toml DESTINATION "${shared_files}")
install(DIRECTORY deploy/grafana deploy/prometheus DESTINATION "${shared_files}")
install(FILES deploy/node-health/node-problem-detector.json deploy/node-health/vecbench.nhc
  DESTINATION "${shared_files}/node-health")
# The chart's files/ holds links. An installed chart gets copies, so that it can be moved.
install(DIRECTORY deploy/helm DESTINATION "${shared_files}" PATTERN files EXCLUDE)
install(FILES deploy/grafana/dashboard.json deploy/prometheus/rules.yml
  DESTINATION "${shared_files}/helm/vecbench/files")
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Measures GPUs' memory bandwidth, and finds those that have slowed")
set(CPACK_PACKAGE_DESCRIPTION "A service, a dashboard and a command line in one binary.")
set(CPACK_PACKAGE_CONTACT "vecbench")
set(CPACK_PACKAGE_FILE_NAME "vecbench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, curl, jq")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  "${PROJECT_SOURCE_DIR}/deploy/deb/postinst" "${PROJECT_SOURCE_DIR}/deploy/deb/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
