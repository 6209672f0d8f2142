from jethro_balancer.main import main

main()
