from jethro_engine.main import main

main()
