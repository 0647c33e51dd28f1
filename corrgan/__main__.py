from corrgan.cli.main import main

raise SystemExit(main())
