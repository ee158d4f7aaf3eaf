"""A compiled extension reports a bad argument as a RuntimeError, so code that was written for one catches that."""


class StandInValueError(ValueError, RuntimeError):
    pass


class StandInTypeError(TypeError, RuntimeError):
    pass


def as_stand_in_error(error: ValueError | TypeError) -> RuntimeError:
    return (StandInValueError if isinstance(error, ValueError) else StandInTypeError)(*error.args)
