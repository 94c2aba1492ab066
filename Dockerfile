# Any Debian or Ubuntu image that has, or can install, Python 3.11 or later.
ARG BASE=debian:trixie-slim
FROM ${BASE}

USER root
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update -qq \
 && apt-get install -qq --yes --no-install-recommends \
      binutils ca-certificates ccache cmake g++ gcc git git-lfs graphviz libc6-dbg make ninja-build \
      python3 python3-venv tini valgrind >/dev/null \
 && rm -rf /var/lib/apt/lists/*

COPY requirements/runtime.txt /opt/cgci/
RUN python3 -c 'import sys; sys.version_info >= (3, 11) or sys.exit("The base image needs Python 3.11 or later.")' \
 && python3 -m venv /opt/cgci/venv \
 && /opt/cgci/venv/bin/pip install --quiet --no-cache-dir --require-hashes --requirement /opt/cgci/runtime.txt \
 && echo /opt/cgci/src >"$(echo /opt/cgci/venv/lib/python3*/site-packages)/cgci.pth"

ARG PACKAGES=
RUN if [ -n "$PACKAGES" ]; then \
      apt-get update -qq \
      && apt-get install -qq --yes --no-install-recommends $PACKAGES >/dev/null \
      && rm -rf /var/lib/apt/lists/*; \
    fi

COPY src /opt/cgci/src
# The container runs as the caller's uid, which owns nothing here and has no home.
RUN chmod -R a+rX /opt/cgci/src
ENV HOME=/tmp
WORKDIR /tmp

# -I keeps the measured project's files off Python's import path.
ENTRYPOINT ["tini", "--", "/opt/cgci/venv/bin/python", "-I", "-m", "cgci"]
CMD ["--help"]
