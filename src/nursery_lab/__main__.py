from nursery_lab.cli import main

main()
