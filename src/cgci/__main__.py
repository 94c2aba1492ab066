from cgci.cli.main import main

main()
