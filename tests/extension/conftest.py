from support.emulated import (  # noqa: F401 (pytest finds hooks by name)
    pytest_collection_modifyitems,
    pytest_runtest_logreport,
    pytest_runtest_protocol,
)
