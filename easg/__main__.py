from easg.cli import main

main()
