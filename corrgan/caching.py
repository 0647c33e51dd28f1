"""`functools.cached_property` as it is from Python 3.12 on: without a lock.

On 3.11, all instances share one lock. It makes threads wait for each other, and a process that is
forked while another thread holds it waits for ever.
"""

import functools
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))
