from jethro_parser.main import main

main()
