# The actions are pinned to commits, so nothing else would move them off a retired Node.
version: 2
updates:
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: monthly
    cooldown:
      default-days: 7
