from jethro.cli.main import main

main()
