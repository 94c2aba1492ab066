# Any Debian or Ubuntu image that has, or can install, Python 3.11 or later.
ARG BASE=debian:trixie-slim

# The action stops at this stage and mounts its own source, so its image changes only with the dependencies.
FROM ${BASE} AS tools

USER root
ARG DEBIAN_FRONTEND=noninteractive
# No build needs gcc's LTO dumper, or valgrind's static libraries and its tools for threads and heaps.
RUN apt-get update -qq \
 && apt-get install -qq --yes --no-install-recommends \
      binutils ca-certificates ccache cmake g++ gcc git git-lfs graphviz libc6-dbg make ninja-build \
      python3 python3-venv tini util-linux valgrind >/dev/null \
 && rm -rf /var/lib/apt/lists/* /usr/bin/*lto-dump* /usr/lib/*/valgrind/*.a \
 && for tool in dhat drd exp-bbv helgrind lackey massif; do rm -f /usr/libexec/valgrind/"$tool"-*-linux; done

COPY requirements/runtime.txt /opt/cgci/
RUN python3 -c 'import sys; sys.version_info >= (3, 11) or sys.exit("The base image needs Python 3.11 or later.")' \
 && python3 -m venv /opt/cgci/venv \
 && /opt/cgci/venv/bin/pip install --quiet --no-cache-dir --require-hashes --requirement /opt/cgci/runtime.txt \
 && /opt/cgci/venv/bin/pip uninstall --quiet --yes pip \
 && find /opt/cgci/venv -type d -name tests -prune -exec rm -r {} + \
 && echo /opt/cgci/src >"$(echo /opt/cgci/venv/lib/python3*/site-packages)/cgci.pth"

# The container runs as the caller's uid, which owns nothing here and has no home.
ENV HOME=/tmp
WORKDIR /tmp
# -I keeps the measured project's files off Python's import path.
ENTRYPOINT ["tini", "--", "/opt/cgci/venv/bin/python", "-I", "-m", "cgci"]
CMD ["--help"]

FROM tools
COPY src /opt/cgci/src
RUN /opt/cgci/venv/bin/python -m compileall -q /opt/cgci/src && chmod -R a+rX /opt/cgci/src
