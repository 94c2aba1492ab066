"""The environment variables that reach a build."""

# What a build inherits. Everything else, and so every token, stays behind unless `pass-env` names it.
TOOLCHAIN_VARIABLES = (
    *("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS", "RUSTUP_TOOLCHAIN"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
)
# These name places on this machine, so they mean nothing inside a container.
HOST_VARIABLES = (
    *("PATH", "HOME", "USER", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH"),
    *("CARGO_HOME", "RUSTUP_HOME", "CMAKE_PREFIX_PATH", "VCPKG_ROOT", "CONAN_HOME", "JAVA_HOME"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "CCACHE_DIR", "VALGRIND_LIB"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
)
