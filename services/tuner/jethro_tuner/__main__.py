from jethro_tuner.main import main

main()
