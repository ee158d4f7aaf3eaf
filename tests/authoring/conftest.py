import pytest


@pytest.fixture(params=[pytest.param("cpu", marks=pytest.mark.compiler), pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    """On the CPU, users' kernels run in the emulator."""
    return request.param
