"""The errors that callers see. No message ever holds response or reference text."""


class FleetError(Exception):
    """The job or the fleet failed."""


class InputError(FleetError, ValueError):
    """The input or a setting is wrong."""


class ModelError(FleetError):
    """The model could not be found, loaded or used."""


class UnfitWorkerError(ModelError):
    """A worker cannot load its own model, which is no fault of the job."""


class RedisUnavailableError(FleetError):
    """Redis cannot be reached, or is in no state to hold a job."""


class RedisUnreachableError(RedisUnavailableError):
    """Redis does not answer, which may pass."""


class UnknownJobError(FleetError):
    """There is no such job, or its result has expired."""


class JobFailedError(FleetError):
    """The job ended without a result."""


class JobCancelledError(JobFailedError):
    """The job was cancelled."""


class JobTimeoutError(FleetError, TimeoutError):
    """The wait ran out. A job whose handle the caller holds goes on."""
