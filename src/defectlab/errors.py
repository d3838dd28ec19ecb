"""Failures that the user can mend."""


class DefectlabError(Exception):
    """Its message names the cause and the cure, so it is shown without a traceback."""


class MissingWeights(DefectlabError):
    """Pretrained weights could not be had. Random ones never take their place."""


class BadImage(DefectlabError):
    """One image or mask cannot be used. The message says why, and leaves naming it to others."""
