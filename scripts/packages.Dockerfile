# The action's `packages`, as one layer on the Dockerfile's `tools` stage.
ARG TOOLS
FROM ${TOOLS}

ARG DEBIAN_FRONTEND=noninteractive
ARG PACKAGES
RUN apt-get update -qq \
 && apt-get install -qq --yes --no-install-recommends $PACKAGES >/dev/null \
 && rm -rf /var/lib/apt/lists/*
