pytest_plugins = ["relapse.plugin"]
