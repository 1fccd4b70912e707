from ranktune.cli.main import main

main()
