set(here "${CMAKE_CURRENT_BINARY_DIR}")
vecbench_layer(web "${here}/files.cpp")

if(NOT VECBENCH_DASHBOARD)
  configure_file(files.cpp.in files.cpp @ONLY)
  return()
endif()

find_program(VECBENCH_NPM npm)
if(NOT VECBENCH_NPM)
  message(FATAL_ERROR "The dashboard needs Node.js 18 or later, and npm. Install them, or build "
    "without it: -DVECBENCH_DASHBOARD=OFF.")
endif()

# Packages are installed in the build directory, so that a build leaves the source tree unchanged.
set(manifests "${PROJECT_SOURCE_DIR}/package.json" "${PROJECT_SOURCE_DIR}/package-lock.json")
add_custom_command(OUTPUT "${here}/installed"
  COMMAND "${CMAKE_COMMAND}" -E copy ${manifests} "${here}"
  COMMAND "${VECBENCH_NPM}" ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error
  COMMAND "${CMAKE_COMMAND}" -E touch "${here}/installed"
  DEPENDS ${manifests}
  COMMENT "Fetching Preact, uPlot and esbuild"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.ts *.tsx *.css)
add_custom_command(OUTPUT "${here}/files.cpp"
  COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${here}/node_modules"
    "${here}/node_modules/.bin/esbuild" "${CMAKE_CURRENT_SOURCE_DIR}/main.tsx"
    --bundle --minify --target=es2022 --outfile=app.js --log-level=warning
    --jsx-factory=h --jsx-fragment=Fragment "--inject:${CMAKE_CURRENT_SOURCE_DIR}/jsx.ts"
  COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS "${here}/installed" ${sources} index.html icon.svg tsconfig.json embed.cmake files.cpp.in
  COMMENT "Bundling the dashboard"
  VERBATIM)
