# For the workflows in the manual. This repository's own get zizmor's defaults.
rules:
  unpinned-uses:
    config:
      policies:
        "*": ref-pin # a page cannot name the commit of the release that it is part of
  artipacked:
    disable: true # the workspace is neither uploaded nor shown to the build
