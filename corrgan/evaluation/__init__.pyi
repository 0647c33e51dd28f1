from . import plots as plots
from .features import Profile as Profile
from .report import Report as Report
