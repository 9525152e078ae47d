from relapse.cli.main import main

main()
