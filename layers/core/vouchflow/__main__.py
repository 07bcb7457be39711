from vouchflow.cli.main import main

main()
