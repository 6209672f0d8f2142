import gc

gc.disable()  # until `main`: importing makes many objects and no garbage

from jethro_engine.main import main  # noqa: E402

main()
