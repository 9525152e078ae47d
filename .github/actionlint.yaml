paths:
  .github/workflows/*.yml:
    ignore:
      # GitHub has this key, and actionlint 1.7.12 does not know it. A test checks its values.
      - unexpected key "cache-mode"
